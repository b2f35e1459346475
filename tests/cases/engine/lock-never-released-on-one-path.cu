// A thread that finds nothing to do returns with the lock still held.
// hangs
// also: -G
// says: stays 1
#include <cstdio>
__device__ int lock;
__global__ void claim(int* out) {
  while (atomicCAS(&lock, 0, 1) != 0) {}  // expect: deadlock
  __threadfence();
#ifndef FIXED
  if (threadIdx.x == 40) return;
#endif
  ++out[0];
  __threadfence();
  atomicExch(&lock, 0);
}
int main() {
  int result[64] = {}, *out;
  cudaMalloc(&out, sizeof result);
  cudaMemset(out, 0, sizeof result);
  claim<<<2, 64>>>(out);
  cudaMemcpy(result, out, sizeof result, cudaMemcpyDeviceToHost);
  cudaFree(out);
  bool good = true;
  for (int t = 0; t < 64; ++t) good &= result[t] == (t == 0 ? 128 : 0);
  puts(good ? "ok" : "wrong");
  return !good;
}
