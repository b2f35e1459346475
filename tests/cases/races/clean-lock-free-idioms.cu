// Correct: idioms that read without a fence or an atomic, as the CUDA Programming Guide and its samples do.
// also: -G
#include <cstdio>
#include <initializer_list>

constexpr int kBlocks = 6, kThreads = 64, kCount = kBlocks * kThreads;

__device__ unsigned tickets = 0;

__global__ void addByCompareAndSwap(double* sum) {
  auto* word = (unsigned long long*)sum;
  unsigned long long old = *word, assumed;
  do {
    assumed = old;
    old = atomicCAS(word, assumed, __double_as_longlong(__longlong_as_double(assumed) + 1));
  } while (old != assumed);
}

__global__ void lastBlockReadsVolatile(volatile int* partials, int* total) {
  __shared__ bool isLast;
  if (threadIdx.x == 0) {
    partials[blockIdx.x] = kThreads;
    __threadfence();
    isLast = atomicInc(&tickets, gridDim.x) == gridDim.x - 1;
  }
  __syncthreads();
  if (!isLast) return;
  if (threadIdx.x < gridDim.x) atomicAdd(total, partials[threadIdx.x]);
  if (threadIdx.x == 0) tickets = 0;
}

__global__ void stopOnceFound(volatile int* found, int wanted) {
  if (*found != 0) return;
  if (blockIdx.x * kThreads + threadIdx.x == wanted) *found = wanted;
}

__global__ void unlockThroughVolatile(int* lock, int* count) {
  if (threadIdx.x % 32 != 0) return;
  while (atomicCAS(lock, 0, 1) != 0) {}
  __threadfence();
  *count += 32;
  __threadfence();
  *(volatile int*)lock = 0;
}

int main() {
  double* sum;
  int *partials, *total, *found, *lock, *count;
  cudaMallocManaged(&sum, sizeof(double));
  cudaMalloc(&partials, kBlocks * sizeof(int));
  *sum = 0;
  for (int** word : {&total, &found, &lock, &count}) {
    cudaMallocManaged(word, sizeof(int));
    **word = 0;
  }
  addByCompareAndSwap<<<kBlocks, kThreads>>>(sum);
  lastBlockReadsVolatile<<<kBlocks, kThreads>>>(partials, total);
  stopOnceFound<<<kBlocks, kThreads>>>(found, 100);
  unlockThroughVolatile<<<kBlocks, kThreads>>>(lock, count);
  cudaDeviceSynchronize();
  bool good = *sum == kCount && *total == kCount && *found == 100 && *count == kCount;
  cudaFree(sum);
  for (int* buffer : {partials, total, found, lock, count}) cudaFree(buffer);
  puts(good ? "ok" : "wrong");
  return !good;
}
