// An array was changed from float to double, and its size was not.
// says: the size is computed with `sizeof(float)`, but the elements of `samples` have 8 bytes
#include <cstdio>

__global__ void fill(double* samples, int n) {
  for (int i = threadIdx.x; i < n; i += blockDim.x) samples[i] = 0.5;  // expect: out-of-bounds
}

int main() {
  const int n = 200;
  double* samples;
#ifdef FIXED
  size_t size = n * sizeof(double);
#else
  size_t size = n * sizeof(float);
#endif
  cudaMalloc(reinterpret_cast<void**>(&samples), size);
  fill<<<1, 32>>>(samples, n);
  cudaFree(samples);
  puts("ok");
}
