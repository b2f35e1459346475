// Three buffers are allocated in elements.
#include <cstdio>

__global__ void twice(const int* in, int* out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = 2 * in[i];
}

int main() {
#ifdef FIXED
  size_t bytes = 4096;
#else
  size_t bytes = 1024;
#endif
  int *a, *b, *c;
  cudaMalloc(&a, bytes);
  cudaMalloc(&b, bytes);
  cudaMalloc(&c, bytes);
  int h[1024] = {};
  cudaMemcpy(a, h, 4096, cudaMemcpyHostToDevice);  // expect: bad-copy
  cudaMemcpy(b, h, 4096, cudaMemcpyHostToDevice);
  twice<<<4, 256>>>(a, c, 1024);
  cudaMemcpy(h, c, 4096, cudaMemcpyDeviceToHost);
  puts(h[0] == 0 ? "ok" : "wrong");
  cudaFree(a);
  cudaFree(b);
  cudaFree(c);
}
