// nvcc makes every thread load the shared words and then selects; a race matters only where the value is selected.
#include <cstdio>

constexpr int kThreads = 64;

#ifdef FIXED
constexpr int kReader = 0;
#else
constexpr int kReader = 40;
#endif

__global__ void bump(int* values) {
  __shared__ int first, second;
  int t = threadIdx.x, mine = values[t];
  if (t == 0) first = mine + 5;         // expect: data-race
  if (t == kReader) mine += first;      // expect: data-race
  if (t == 1) second = values[1] + 1;
  values[t] = t == 1 && second > 0 ? 7 : mine;
}

int main() {
  int* values;
  cudaMallocManaged(&values, kThreads * sizeof(int));
  for (int i = 0; i < kThreads; ++i) values[i] = i;
  bump<<<1, kThreads>>>(values);
  cudaDeviceSynchronize();
  bool good = values[0] == 5 && values[1] == 7 && values[2] == 2;
  cudaFree(values);
  puts(good ? "ok" : "wrong");
  return !good;
}
