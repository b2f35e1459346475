// The twin of column_sums.cu.
kernel void column_sums(global float* sums, global const float* matrix, int width, int height) {
  int x = get_global_id(0);
  if (x >= width) return;
  float sum = 0.0f;
  for (int y = 0; y < height; ++y) sum += matrix[y * width + x];
  sums[x] = sum;
}
