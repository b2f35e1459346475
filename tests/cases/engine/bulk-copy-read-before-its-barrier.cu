// An aligned memcpy_async, which is a bulk copy on sm_90, is read after __syncthreads() instead of its own barrier.
// says: still in flight
#include <cooperative_groups.h>

#include <cstdio>
#include <cuda/barrier>
__device__ __align__(16) int table[64];
__global__ void fill() { table[threadIdx.x] = threadIdx.x; }
__global__ void mirror(int* out) {
  __shared__ alignas(16) int tile[64];
  __shared__ cuda::barrier<cuda::thread_scope_block> copied;
  auto block = cooperative_groups::this_thread_block();
  if (threadIdx.x == 0) init(&copied, blockDim.x);
  block.sync();
  for (int round = 0; round < 3; ++round) {
    cuda::memcpy_async(block, tile, table, cuda::aligned_size_t<16>(sizeof tile), copied);
#ifdef FIXED
    copied.arrive_and_wait();
#else
    block.sync();
#endif
    out[threadIdx.x] += tile[63 - threadIdx.x];  // expect: data-race
    copied.arrive_and_wait();
  }
}
int main() {
  int result[64] = {}, *out;
  cudaMalloc(&out, sizeof result);
  cudaMemset(out, 0, sizeof result);
  fill<<<1, 64>>>();
  mirror<<<1, 64>>>(out);
  cudaMemcpy(result, out, sizeof result, cudaMemcpyDeviceToHost);
  cudaFree(out);
  bool good = true;
  for (int t = 0; t < 64; ++t) good &= result[t] == (3 * (63 - t));
  puts(good ? "ok" : "wrong");
  return !good;
}
