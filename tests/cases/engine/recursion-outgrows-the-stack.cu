// A recursion 500 calls deep runs on the default stack of 1 KiB.
// says: cudaLimitStackSize
// nvcc: -G
#include <cstdio>
__device__ int depthOf(int n) {
  return n == 0 ? 0 : 1 + depthOf(n - 1);  // expect: out-of-bounds
}
__global__ void measure(int* out, int n) { out[threadIdx.x] = depthOf(n); }
int main() {
  int result[64] = {}, *out;
  cudaMalloc(&out, sizeof result);
  cudaMemset(out, 0, sizeof result);
#ifdef FIXED
  cudaDeviceSetLimit(cudaLimitStackSize, 64 << 10);
#endif
  measure<<<1, 64>>>(out, 500);
  cudaMemcpy(result, out, sizeof result, cudaMemcpyDeviceToHost);
  cudaFree(out);
  bool good = true;
  for (int t = 0; t < 64; ++t) good &= result[t] == (500);
  puts(good ? "ok" : "wrong");
  return !good;
}
