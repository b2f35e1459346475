// After 20,000 private heap blocks, whose addresses come round again, a block's threads share one with no barrier.
#include <cstdio>
__global__ void churn(int* total) {
  __shared__ int* shared_block;
  int* own = static_cast<int*>(malloc(sizeof(int)));
  *own = 1;
  atomicAdd(total, *static_cast<volatile int*>(own));
  free(own);
  if (threadIdx.x == 0) {
    int* common = static_cast<int*>(malloc(2 * sizeof(int)));
    common[1] = 0;
    shared_block = common;
  }
  __syncthreads();
  if (threadIdx.x == 50) shared_block[1] = 1;  // expect: data-race
#ifdef FIXED
  __syncthreads();
#endif
  if (threadIdx.x == 99) atomicAdd(total, shared_block[1]);
  __syncthreads();
  if (threadIdx.x == 0) free(shared_block);
}
int main() {
  int *total, result = 0;
  cudaMalloc(&total, sizeof(int));
  cudaMemset(total, 0, sizeof(int));
  churn<<<200, 100>>>(total);
  cudaMemcpy(&result, total, sizeof result, cudaMemcpyDeviceToHost);
  cudaFree(total);
  puts(result == 20200 ? "ok" : "wrong");
  return result != 20200;
}
