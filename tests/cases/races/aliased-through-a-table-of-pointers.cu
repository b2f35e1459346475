// Rows are reached through a table of pointers, and the row being written is also the one that neighbours read.
// also: -G
// says: write the results to a second buffer
#include <cstdio>

constexpr int kThreads = 64, kCount = 4 * kThreads;

__global__ void rotate(const int* from, int** rows) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  int value = from[(i + kThreads) % kCount];  // expect: data-race
  rows[0][i] = value;                         // expect: data-race
}

int main() {
  int *first, *second, **rows;
  cudaMallocManaged(&first, kCount * sizeof(int));
  cudaMallocManaged(&second, kCount * sizeof(int));
  cudaMallocManaged(&rows, sizeof(int*));
  for (int i = 0; i < kCount; ++i) first[i] = i;
#ifdef FIXED
  rows[0] = second;
#else
  rows[0] = first;
#endif
  rotate<<<kCount / kThreads, kThreads>>>(first, rows);
  cudaDeviceSynchronize();
  bool good = rows[0][kCount - 1] == kThreads - 1;
  cudaFree(first);
  cudaFree(second);
  cudaFree(rows);
  puts(good ? "ok" : "wrong");
  return !good;
}
