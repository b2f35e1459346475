// Irregular gathers: a sparse matrix in compressed rows times a vector, with a thread for each row.
__global__ void spmv(float* y, const unsigned* row_starts, const unsigned* columns, const float* values, const float* x,
                     int rows) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  unsigned end = row_starts[row + 1];
  float sum = 0.0f;
  for (unsigned k = row_starts[row]; k < end; ++k) sum += values[k] * x[columns[k]];
  y[row] = sum;
}
