// A matrix product through 16 x 16 tiles in shared memory. `b` is n x n; `a` and `c` have n columns.
__global__ void matmul(float* c, const float* a, const float* b, int n) {
  __shared__ float a_tile[16][16];
  __shared__ float b_tile[16][16];
  int x = threadIdx.x;
  int y = threadIdx.y;
  int column = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  float sum = 0.0f;
  for (int start = 0; start < n; start += 16) {
    a_tile[y][x] = a[row * n + start + x];
    b_tile[y][x] = b[(start + y) * n + column];
    __syncthreads();
    for (int k = 0; k < 16; ++k) sum += a_tile[y][k] * b_tile[k][x];
    __syncthreads();
  }
  c[row * n + column] = sum;
}
