// What debugger.py times. It finds a line by the word after its `//`.
#include <string>
#include <vector>

__global__ void saxpy(int n, int a, const float* x, float* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = a * x[i] + y[i];  // saxpy
}

__global__ void product(int n, const float* a, const float* b, float* c) {
  __shared__ float tile_a[16][16], tile_b[16][16];
  int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 16 + y, column = blockIdx.x * 16 + x;
  float sum = 0;
  for (int start = 0; start < n; start += 16) {
    tile_a[y][x] = a[row * n + start + x];
    tile_b[y][x] = b[(start + y) * n + column];
    __syncthreads();
    for (int k = 0; k < 16; ++k) {
      sum += tile_a[y][k] * tile_b[k][x];  // product
    }
    __syncthreads();
  }
  c[row * n + column] = sum;
}

__global__ void transpose(int n, const float* a, float* c) {
  int row = blockIdx.y * 16 + threadIdx.y, column = blockIdx.x * 16 + threadIdx.x;
  c[column * n + row] = a[row * n + column];  // transpose
}

// Arguments: the kernel, the side of its square of elements, and how often to launch it.
int main(int, char** argv) {
  const std::string kernel = argv[1];
  const int side = std::stoi(argv[2]), n = side * side;
  const std::vector<float> ones(n, 1);
  float *a, *b, *c;
  for (float** each : {&a, &b, &c}) cudaMalloc(each, n * sizeof(float));
  for (float* each : {a, b}) cudaMemcpy(each, ones.data(), n * sizeof(float), cudaMemcpyHostToDevice);
  const dim3 grid(side / 16, side / 16), block(16, 16);
  for (int left = std::stoi(argv[3]); left-- > 0;) {
    if (kernel == "saxpy") saxpy<<<n / 256, 256>>>(n, left, a, b);
    if (kernel == "product") product<<<grid, block>>>(side, a, b, c);
    if (kernel == "transpose") transpose<<<grid, block>>>(side, a, c);
  }
  for (float* each : {a, b, c}) cudaFree(each);
}
