// A block of 32 x 8 threads turns a padded 32 x 32 tile.
__global__ void transpose(float* out, const float* in, int width, int height) {
  __shared__ float tile[32][33];
  int x = threadIdx.x;
  int left = blockIdx.x * 32;
  int top = blockIdx.y * 32;
  for (int y = threadIdx.y; y < 32; y += 8) tile[y][x] = in[(top + y) * width + left + x];
  __syncthreads();
  for (int y = threadIdx.y; y < 32; y += 8) out[(left + y) * height + top + x] = tile[x][y];
}
