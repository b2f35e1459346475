// Correct on sm_70 and later: threads return before a loop of barriers, or from inside it.
// also: -G
#include <cstdio>
__global__ void countThreads(int* out, int count) {
  __shared__ int sums[32];
  int t = threadIdx.x;
  if (t >= count) {
    out[t] = -1;
    return;
  }
  for (int i = t; i < count; i += blockDim.x) sums[i] = 1;
  for (int gap = count / 2; gap > 0; gap /= 2) {
    __syncthreads();
    if (t >= gap) return;
    sums[t] += sums[t + gap];
  }
  out[t] = sums[t];
}
int main() {
  int result[64] = {}, *out;
  cudaMalloc(&out, sizeof result);
  cudaMemset(out, 0, sizeof result);
  countThreads<<<1, 64>>>(out, 32);
  cudaMemcpy(result, out, sizeof result, cudaMemcpyDeviceToHost);
  cudaFree(out);
  bool good = true;
  for (int t = 0; t < 64; ++t) good &= result[t] == (t == 0 ? 32 : t < 32 ? 0 : -1);
  puts(good ? "ok" : "wrong");
  return !good;
}
