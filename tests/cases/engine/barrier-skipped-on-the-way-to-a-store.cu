// Only the threads that load call the barrier, and the others go straight on to the store.
// also: -G
// hangs
#include <cstdio>
__global__ void spread(int* out, int loaders) {
  __shared__ int tile[64];
  int t = threadIdx.x;
#ifdef FIXED
  if (t < loaders) tile[t] = t;
  __syncthreads();
#else
  if (t < loaders) {
    tile[t] = t;
    __syncthreads();  // expect: barrier-divergence
  }
#endif
  out[t] = tile[t % loaders];
}
int main() {
  int result[64] = {}, *out;
  cudaMalloc(&out, sizeof result);
  cudaMemset(out, 0, sizeof result);
  spread<<<1, 64>>>(out, 40);
  cudaMemcpy(result, out, sizeof result, cudaMemcpyDeviceToHost);
  cudaFree(out);
  bool good = true;
  for (int t = 0; t < 64; ++t) good &= result[t] == (t % 40);
  puts(good ? "ok" : "wrong");
  return !good;
}
