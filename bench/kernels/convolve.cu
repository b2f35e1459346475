// A 5 x 5 filter over a 16 x 16 tile and its halo, in shared memory. Edge pixels repeat outwards.
__global__ void convolve(float* out, const float* in, const float* weights, int width, int height) {
  __shared__ float tile[20][20];
  int left = blockIdx.x * 16;
  int top = blockIdx.y * 16;
  for (int y = threadIdx.y; y < 20; y += 16) {
    for (int x = threadIdx.x; x < 20; x += 16) {
      int row = min(max(top + y - 2, 0), height - 1);
      int column = min(max(left + x - 2, 0), width - 1);
      tile[y][x] = in[row * width + column];
    }
  }
  __syncthreads();
  int x = threadIdx.x;
  int y = threadIdx.y;
  float sum = 0.0f;
  for (int dy = 0; dy < 5; ++dy) {
    for (int dx = 0; dx < 5; ++dx) sum += weights[dy * 5 + dx] * tile[y + dy][x + dx];
  }
  out[(top + y) * width + left + x] = sum;
}
