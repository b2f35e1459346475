// One warp fills a buffer and another empties it, each with its own barriers, and both use it between the same two.
// says: no barrier between
#include <cooperative_groups.h>

#include <cstdio>

__global__ void pass(int* out) {
  __shared__ int buffer[32];
  auto block = cooperative_groups::this_thread_block();
  if (threadIdx.x < 32) {
    block.sync();
    buffer[threadIdx.x] = threadIdx.x;  // expect: data-race
    block.sync();
  } else {
    out[threadIdx.x] = 0;
    block.sync();
#ifdef FIXED
    block.sync();
#endif
    out[threadIdx.x - 32] = buffer[threadIdx.x - 32];  // expect: data-race
#ifndef FIXED
    block.sync();
#endif
  }
}

int main() {
  int* out;
  cudaMallocManaged(&out, 64 * sizeof(int));
  pass<<<1, 64>>>(out);
  cudaDeviceSynchronize();
  bool good = out[31] == 31;
  cudaFree(out);
  puts(good ? "ok" : "wrong");
  return !good;
}
