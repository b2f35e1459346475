// Four launches share a block size that is too big.
#include <cstdio>

__global__ void fill(int* x, int n, int v) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] = v;
}

__global__ void bump(int* x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] += 1;
}

__global__ void twice(const int* in, int* out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = 2 * in[i];
}

int main() {
  int* a;
  cudaMalloc(&a, 1024 * sizeof(int));
  int* b;
  cudaMalloc(&b, 1024 * sizeof(int));
#ifdef FIXED
  int threads = 1024;
#else
  int threads = 2048;
#endif
  fill<<<1, threads>>>(a, 1024, 1);  // expect: launch-config
  bump<<<1, threads>>>(a, 1024);
  twice<<<1, threads>>>(a, b, 1024);
  bump<<<1, threads>>>(b, 1024);
  int last = 0;
  cudaMemcpy(&last, b + 1023, sizeof last, cudaMemcpyDeviceToHost);
  puts(last == 5 ? "ok" : "wrong");
  cudaFree(a);
  cudaFree(b);
}
