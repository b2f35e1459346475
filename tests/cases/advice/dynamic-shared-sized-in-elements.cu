// The third launch parameter is given as a number of elements, though it counts bytes.
// says: the third launch parameter counts bytes, and `threads` looks like a number of elements
#include <cstdio>

__global__ void reverse(int* out) {
  extern __shared__ int staged[];
  staged[threadIdx.x] = threadIdx.x;  // expect: out-of-bounds
  __syncthreads();
  out[threadIdx.x] = staged[blockDim.x - 1 - threadIdx.x];
}

int main() {
  const int threads = 64;
  int* out;
  cudaMalloc(&out, threads * sizeof(int));
#ifdef FIXED
  reverse<<<1, threads, threads * sizeof(int)>>>(out);
#else
  reverse<<<1, threads, threads>>>(out);
#endif
  cudaFree(out);
  puts("ok");
}
