// A stream is used but never created.
#include <cstdio>

__global__ void bump(int* x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] += 1;
}

int main() {
  int* d;
  cudaMalloc(&d, 1024 * sizeof(int));
  cudaStream_t s = (cudaStream_t)0x7ffd12345678;
  int h[1024];
#ifdef FIXED
  cudaStreamCreate(&s);
#endif
  cudaMemsetAsync(d, 0, 4096, s);  // expect: lifecycle
  bump<<<4, 256, 0, s>>>(d, 1024);
  cudaMemcpyAsync(h, d, 4096, cudaMemcpyDeviceToHost, s);
  cudaStreamSynchronize(s);
  cudaStreamDestroy(s);
  puts(h[0] == 1 ? "ok" : "wrong");
  cudaFree(d);
}
