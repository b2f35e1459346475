// The twin of spmv.cu.
kernel void spmv(global float* y, global const uint* row_starts, global const uint* columns, global const float* values,
                 global const float* x, int rows) {
  int row = get_global_id(0);
  if (row >= rows) return;
  uint end = row_starts[row + 1];
  float sum = 0.0f;
  for (uint k = row_starts[row]; k < end; ++k) sum += values[k] * x[columns[k]];
  y[row] = sum;
}
