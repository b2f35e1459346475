// Three buffers are allocated into copies of their pointers.
#include <cstdio>

__global__ void twice(const int* in, int* out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = 2 * in[i];
}

#ifdef FIXED
void make(int*& p) { cudaMalloc(&p, 4096); }
#else
void make(int* p) { cudaMalloc(&p, 4096); }
#endif
int main() {
  int *a = nullptr, *b = nullptr, *c = nullptr;
  make(a);
  make(b);
  make(c);
  int h[1024] = {};
  cudaMemcpy(a, h, 4096, cudaMemcpyHostToDevice);  // expect: bad-copy
  cudaMemcpy(b, h, 4096, cudaMemcpyHostToDevice);
  cudaMemset(c, 0, 4096);
  twice<<<4, 256>>>(a, c, 1024);
  int last = 0;
  cudaMemcpy(&last, c + 1023, sizeof last, cudaMemcpyDeviceToHost);
  puts(last == 0 ? "ok" : "wrong");
  cudaFree(a);
  cudaFree(b);
  cudaFree(c);
}
