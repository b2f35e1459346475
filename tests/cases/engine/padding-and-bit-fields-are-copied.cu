// Correct: structs with padding and bit-fields go through local, shared and global memory to the host.
// also: -G
#include <cstdio>
struct Entry {
  char tag;
  double weight;
  unsigned low : 3, high : 4;
};
__global__ void fill(Entry* entries) {
  __shared__ Entry staged[64];
  Entry entry;
  entry.tag = threadIdx.x;
  entry.weight = 2;
  entry.low = 1;
  entry.high = 5;
  staged[threadIdx.x] = entry;
  __syncthreads();
  entries[threadIdx.x] = staged[63 - threadIdx.x];
}
__global__ void weigh(const Entry* entries, int* out) {
  Entry entry = entries[threadIdx.x];
  if (entry.low == 1) out[threadIdx.x] = entry.tag * entry.weight + entry.high;
}
int main() {
  int result[64] = {}, *out;
  cudaMalloc(&out, sizeof result);
  cudaMemset(out, 0, sizeof result);
  Entry *entries, copies[64];
  cudaMalloc(&entries, sizeof copies);
  fill<<<1, 64>>>(entries);
  weigh<<<1, 64>>>(entries, out);
  cudaMemcpy(copies, entries, sizeof copies, cudaMemcpyDeviceToHost);
  cudaFree(entries);
  cudaMemcpy(result, out, sizeof result, cudaMemcpyDeviceToHost);
  cudaFree(out);
  bool good = true;
  for (int t = 0; t < 64; ++t) good &= result[t] == (2 * copies[t].tag + 5);
  puts(good ? "ok" : "wrong");
  return !good;
}
