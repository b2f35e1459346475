// The last turn of a strided loop is taken by only some of the threads, and has barriers in it.
// also: -G
// hangs
#include <cstdio>
__global__ void sumNeighbours(int* out, int count) {
  __shared__ int tile[64];
  int t = threadIdx.x, sum = 0;
#ifdef FIXED
  for (int i = t; i - t < count; i += 64) {
#else
  for (int i = t; i < count; i += 64) {
#endif
    tile[t] = i < count;
    __syncthreads();  // expect: barrier-divergence
    sum += tile[t ^ 1];
    __syncthreads();  // expect: barrier-divergence
  }
  out[t] = sum;
}
int main() {
  int result[64] = {}, *out;
  cudaMalloc(&out, sizeof result);
  cudaMemset(out, 0, sizeof result);
  sumNeighbours<<<1, 64>>>(out, 100);
  cudaMemcpy(result, out, sizeof result, cudaMemcpyDeviceToHost);
  cudaFree(out);
  bool good = true;
  for (int t = 0; t < 64; ++t) good &= result[t] == (t < 36 ? 2 : 1);
  puts(good ? "ok" : "wrong");
  return !good;
}
