// A reduction with no barrier: each thread walks down one column of a matrix.
__global__ void column_sums(float* sums, const float* matrix, int width, int height) {
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  if (x >= width) return;
  float sum = 0.0f;
  for (int y = 0; y < height; ++y) sum += matrix[y * width + x];
  sums[x] = sum;
}
