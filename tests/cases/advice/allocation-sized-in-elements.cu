// The second of two allocations on one line lacks its sizeof.
// says: write to `d_odd[25]`
// says: cudaMalloc counts bytes, and `n` looks like a number of elements
#include <cstdio>

__global__ void split(float* even, float* odd, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) { even[i] = 2 * i; odd[i] = 2 * i + 1; }  // expect: out-of-bounds
}

int main() {
  const int n = 100;
  float *d_even, *d_odd;
#ifdef FIXED
  cudaMalloc((void**)&d_even, n * sizeof(float)); cudaMalloc((void**)&d_odd, n * sizeof(float));
#else
  cudaMalloc((void**)&d_even, n * sizeof(float)); cudaMalloc((void**)&d_odd, n);
#endif
  split<<<1, 128>>>(d_even, d_odd, n);
  cudaFree(d_even);
  cudaFree(d_odd);
  puts("ok");
}
