// Correct on sm_70 and later: idle threads store a default and return, and the optimiser may merge that store with the last.
// also: -G
#include <cstdio>
__global__ void mirror(int* out, int count) {
  __shared__ int tile[64];
  int t = threadIdx.x;
  if (t >= count) {
    out[t] = -1;
    return;
  }
  tile[t] = t;
  __syncthreads();
  out[t] = tile[count - 1 - t] + __popc(__ballot_sync(0xffffffff, t < 0));
}
int main() {
  int result[64] = {}, *out;
  cudaMalloc(&out, sizeof result);
  cudaMemset(out, 0, sizeof result);
  mirror<<<1, 64>>>(out, 40);
  cudaMemcpy(result, out, sizeof result, cudaMemcpyDeviceToHost);
  cudaFree(out);
  bool good = true;
  for (int t = 0; t < 64; ++t) good &= result[t] == (t < 40 ? 39 - t : -1);
  puts(good ? "ok" : "wrong");
  return !good;
}
