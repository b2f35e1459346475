// The barrier of a tree reduction is inside the test that picks the threads which add.
// also: -G
// hangs
#include <cstdio>
__global__ void countThreads(int* out) {
  __shared__ int sums[128];
  int t = threadIdx.x;
  sums[t] = 1;
  __syncthreads();
  for (int gap = blockDim.x / 2; gap > 0; gap /= 2) {
#ifdef FIXED
    if (t < gap) sums[t] += sums[t + gap];
    __syncthreads();
#else
    if (t < gap) {
      sums[t] += sums[t + gap];
      __syncthreads();  // expect: barrier-divergence
    }
#endif
  }
  if (t == 0) out[0] = sums[0];
}
int main() {
  int result[64] = {}, *out;
  cudaMalloc(&out, sizeof result);
  cudaMemset(out, 0, sizeof result);
  countThreads<<<1, 128>>>(out);
  cudaMemcpy(result, out, sizeof result, cudaMemcpyDeviceToHost);
  cudaFree(out);
  bool good = true;
  for (int t = 0; t < 64; ++t) good &= result[t] == (t == 0 ? 128 : 0);
  puts(good ? "ok" : "wrong");
  return !good;
}
