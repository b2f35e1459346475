// One kernel scales a managed buffer that the host only half filled, and the next one branches on the result.
// says: `levels[32]`
#include <cstdio>
#include <initializer_list>
__global__ void scale(const int* levels, int* scaled) {
  scaled[threadIdx.x] = 3 * levels[threadIdx.x];  // expect: uninitialized-read
}
__global__ void mark(const int* scaled, int* out) {
  if (scaled[threadIdx.x] > 0) out[threadIdx.x] = 1;
}
int main() {
  int result[64] = {}, *out;
  cudaMalloc(&out, sizeof result);
  cudaMemset(out, 0, sizeof result);
  int *levels, *scaled, *copy;
  cudaMallocManaged(&levels, sizeof result);
  cudaMalloc(&scaled, sizeof result);
  cudaMalloc(&copy, sizeof result);
#ifdef FIXED
  for (int i = 0; i < 64; ++i) levels[i] = 1;
#else
  for (int i = 0; i < 32; ++i) levels[i] = 1;
#endif
  scale<<<1, 64>>>(levels, scaled);
  cudaMemcpy(copy, scaled, sizeof result, cudaMemcpyDeviceToDevice);
  mark<<<1, 64>>>(copy, out);
  for (int* buffer : {levels, scaled, copy}) cudaFree(buffer);
  cudaMemcpy(result, out, sizeof result, cudaMemcpyDeviceToHost);
  cudaFree(out);
  bool good = true;
  for (int t = 0; t < 64; ++t) good &= result[t] == (1);
  puts(good ? "ok" : "wrong");
  return !good;
}
