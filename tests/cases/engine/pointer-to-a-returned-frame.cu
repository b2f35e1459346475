// A helper returns a pointer to its own local array.
// nvcc: -G
#include <cstdio>
__device__ const int* powers(int base, int* room) {
  int table[3];
#ifndef FIXED
  room = table;
#endif
  for (int i = 0, power = 1; i < 3; ++i, power *= base) room[i] = power;
  return room;
}
__global__ void squares(int* out) {
  int room[3];
  const int* table = powers(threadIdx.x, room);
  out[threadIdx.x] = table[2];  // expect: use-after-free
}
int main() {
  int result[64] = {}, *out;
  cudaMalloc(&out, sizeof result);
  cudaMemset(out, 0, sizeof result);
  squares<<<1, 64>>>(out);
  cudaMemcpy(result, out, sizeof result, cudaMemcpyDeviceToHost);
  cudaFree(out);
  bool good = true;
  for (int t = 0; t < 64; ++t) good &= result[t] == (t * t);
  puts(good ? "ok" : "wrong");
  return !good;
}
