// Lanes without data return, and the sum then takes in whatever is shuffled from them.
// says: which took no part
#include <cstdio>
__global__ void warpSums(int* out, int count) {
  int t = threadIdx.x, sum = t < count;
#ifndef FIXED
  if (t >= count) return;
#endif
  for (int gap = 16; gap > 0; gap /= 2) sum += __shfl_down_sync(0xffffffff, sum, gap);  // expect: warp-mask
  if (t % 32 == 0) out[t] = sum;
}
int main() {
  int result[64] = {}, *out;
  cudaMalloc(&out, sizeof result);
  cudaMemset(out, 0, sizeof result);
  warpSums<<<1, 64>>>(out, 50);
  cudaMemcpy(result, out, sizeof result, cudaMemcpyDeviceToHost);
  cudaFree(out);
  bool good = true;
  for (int t = 0; t < 64; ++t) good &= result[t] == (t == 0 ? 32 : t == 32 ? 18 : 0);
  puts(good ? "ok" : "wrong");
  return !good;
}
