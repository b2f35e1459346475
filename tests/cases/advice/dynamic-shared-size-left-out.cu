// A kernel with an extern __shared__ array is launched without the third launch parameter.
// says: the launch asks for no dynamic shared memory
// says: needs at least 256 bytes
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
  reverse<<<1, threads>>>(out);
#endif
  cudaFree(out);
  puts("ok");
}
