// An allocation is given the size of its pointer.
// says: `sizeof(samples)` is the size of the pointer
#include <cstdio>

__global__ void fill(double* samples, int n) {
  for (int i = threadIdx.x; i < n; i += blockDim.x) samples[i] = 0.5;  // expect: out-of-bounds
}

int main() {
  const int n = 200;
  double* samples;
#ifdef FIXED
  size_t size = n * sizeof(*samples);
#else
  size_t size = sizeof(samples);
#endif
  cudaMalloc(reinterpret_cast<void**>(&samples), size);
  fill<<<1, 32>>>(samples, n);
  cudaFree(samples);
  puts("ok");
}
