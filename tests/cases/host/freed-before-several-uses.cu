// A buffer is freed, and two copies and two kernels go on using it.
#include <cstdio>

__global__ void bump(int* x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] += 1;
}

__global__ void twice(const int* in, int* out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = 2 * in[i];
}

int main() {
  int* d;
  cudaMalloc(&d, 1024 * sizeof(int));
  int* e;
  cudaMalloc(&e, 1024 * sizeof(int));
  int h[1024] = {};
#ifndef FIXED
  cudaFree(d);
#endif
  cudaMemcpy(d, h, 4096, cudaMemcpyHostToDevice);  // expect: use-after-free
  bump<<<4, 256>>>(d, 1024);
  twice<<<4, 256>>>(d, e, 1024);
  cudaMemcpy(h, d, 4096, cudaMemcpyDeviceToHost);
  puts(h[0] == 1 ? "ok" : "wrong");
  cudaFree(d);
  cudaFree(e);
}
