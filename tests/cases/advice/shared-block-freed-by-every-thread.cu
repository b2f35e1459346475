// One thread allocates scratch memory for its block, and every thread frees it.
// says: `scratch` is freed twice
#include <cstdio>

__global__ void work() {
  __shared__ int* scratch;
  if (threadIdx.x == 0) scratch = (int*)malloc(blockDim.x * sizeof(int));
  __syncthreads();
  scratch[threadIdx.x] = 1;
  __syncthreads();
#ifdef FIXED
  if (threadIdx.x != 0) return;
#endif
  free(scratch);  // expect: invalid-free
}

int main() {
  work<<<1, 8>>>();
  cudaDeviceSynchronize();
  puts("ok");
}
