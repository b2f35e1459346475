// Correct kernels in which every barrier, fence and wait is needed. `needed_syncs KERNEL N` runs one that was compiled
// without its step N, and `needed_syncs KERNEL -1` the whole one. The comment on a step is what the report must say.
#include <cooperative_groups.h>
#include <cuda_pipeline.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda/atomic>
#include <cuda/barrier>
#include <utility>

#define STEP(n, ...) \
  if constexpr (kWithout != n) __VA_ARGS__

constexpr int kBlocks = 4, kThreads = 128, kCount = kBlocks * kThreads;

// `in` holds 0, 1, 2, ...; the others start as zeros.
struct Buffers {
  const int* in;
  int *out, *scratch, *flags;
};

__device__ int globalIndex() { return blockIdx.x * kThreads + threadIdx.x; }

template <int kWithout>
__global__ void reverse(Buffers b) {
  __shared__ unsigned char tile[kThreads];
  tile[threadIdx.x] = b.in[globalIndex()];
  STEP(0, __syncthreads());  // error: `__syncwarp()` is not enough
  b.out[globalIndex()] = tile[kThreads - 1 - threadIdx.x];
}

template <int kWithout>
__global__ void tiles(Buffers b) {
  __shared__ int tile[kThreads];
  int sum = 0;
  for (int base = 0; base < gridDim.x * kThreads; base += kThreads) {
    tile[threadIdx.x] = b.in[base + threadIdx.x];
    STEP(0, __syncthreads());  // error: no barrier between
    for (int k = 0; k < kThreads; k += 7) sum += tile[k];
    STEP(1, __syncthreads());  // error: no barrier between
  }
  b.out[globalIndex()] = sum;
}

template <int kWithout>
__global__ void reduce(Buffers b) {
  __shared__ int sums[kThreads];
  int t = threadIdx.x;
  sums[t] = b.in[globalIndex()];
  STEP(0, __syncthreads());  // error: __syncthreads()
  for (int half = blockDim.x / 2; half >= 32; half /= 2) {
    if (t < half) sums[t] += sums[t + half];
    STEP(1, __syncthreads());  // error: __syncthreads()
  }
  if (t >= 32) return;
  for (int half = 16; half > 0; half /= 2) {
    if (t < half) sums[t] += sums[t + half];
    STEP(2, __syncwarp());  // error: __syncwarp()
  }
  if (t == 0) b.out[blockIdx.x] = sums[0];
}

template <int kWithout>
__global__ void scanInGlobal(Buffers b) {
  int* running = b.out + blockIdx.x * kThreads;
  int t = threadIdx.x;
  running[t] = b.in[globalIndex()];
  for (int gap = 1; gap < blockDim.x; gap *= 2) {
    STEP(0, __syncthreads());  // error: no barrier between
    int earlier = t >= gap ? running[t - gap] : 0;
    STEP(1, __syncthreads());  // error: no barrier between
    running[t] += earlier;
  }
}

template <int kWithout>
__global__ void histogram(Buffers b) {
  __shared__ int bins[16];
  if (threadIdx.x < 16) bins[threadIdx.x] = 0;
  STEP(0, __syncthreads());  // error: wipe out some of the updates
  atomicAdd(&bins[b.in[globalIndex()] * 7 % 16], 1);
  STEP(1, __syncthreads());  // error: before some of the updates
  if (threadIdx.x < 16) atomicAdd(&b.out[threadIdx.x], bins[threadIdx.x]);
}

template <int kWithout>
__global__ void halfWarps(Buffers b) {
  __shared__ int staged[kThreads];
  unsigned half = 0xffff << (threadIdx.x & 16);
  staged[threadIdx.x] = b.in[globalIndex()];
  STEP(0, __syncwarp(half));  // error: threads of a warp
  int mirrored = staged[threadIdx.x ^ 15];
  STEP(1, __syncwarp(half));  // error: threads of a warp
  staged[threadIdx.x] = mirrored;
  __syncthreads();
  b.out[globalIndex()] = staged[threadIdx.x ^ 32];
}

template <int kWithout>
__global__ void lastBlock(Buffers b) {
  __shared__ bool isLast;
  b.scratch[globalIndex()] = b.in[globalIndex()];
  STEP(0, __syncthreads());  // error: has not waited for the rest of its block
  if (threadIdx.x == 0) {
    STEP(1, __threadfence());  // error: no fence before the flag is set
    isLast = atomicInc((unsigned*)b.flags, gridDim.x) == gridDim.x - 1;
    STEP(2, __threadfence());  // warning: no fence after the wait
  }
  STEP(3, __syncthreads());  // error: isLast
  if (!isLast) return;
  for (int i = threadIdx.x; i < kCount; i += kThreads) b.out[threadIdx.x] += b.scratch[i];
  if (threadIdx.x == 0) *b.flags = 0;
}

template <int kWithout>
__global__ void spinLock(Buffers b) {
  if (threadIdx.x % 16 != 0) return;
  while (atomicCAS(b.flags, 0, 1) != 0) {}
  STEP(0, __threadfence());  // error: lock that is taken without a fence
  *(volatile int*)b.out += b.in[globalIndex()];
  STEP(1, __threadfence());  // error: put a fence
  atomicExch(b.flags, 0);
}

template <int kWithout>
__global__ void relay(Buffers b) {
  volatile int* ready = b.flags;
  if (threadIdx.x == 0 && blockIdx.x > 0) {
    while (ready[blockIdx.x - 1] == 0) {}
    STEP(0, __threadfence());  // error: no fence after the wait
  }
  STEP(1, __syncthreads());  // error: data-race
  b.out[threadIdx.x] += b.in[globalIndex()];
  STEP(2, __syncthreads());  // error: has not waited for the rest of its block
  if (threadIdx.x == 0) {
    STEP(3, __threadfence());  // error: no fence before the flag is set
    ready[blockIdx.x] = 1;
  }
}

template <int kWithout>
__global__ void mailbox(Buffers b) {
  __shared__ int letter, posted;
  cuda::atomic_ref<int, cuda::thread_scope_block> flag(posted);
  if (threadIdx.x == 0) posted = 0;
  STEP(0, __syncthreads());  // error: posted
  if (threadIdx.x == 64) {
    letter = b.in[globalIndex()];
    STEP(1, __threadfence_block());  // error: __threadfence_block()
    flag.store(1, cuda::memory_order_relaxed);
  } else if (threadIdx.x == 32) {
    while (flag.load(cuda::memory_order_acquire) == 0) {}
    b.out[blockIdx.x] = letter;
  }
}

template <int kWithout>
__global__ void namedBarriers(Buffers b) {
  __shared__ int pairs[kThreads];
  int team = 1 + threadIdx.x / 64;
  pairs[threadIdx.x] = b.in[globalIndex()];
  STEP(0, asm volatile("bar.sync %0, 64;" ::"r"(team) : "memory"));  // error: no barrier between
  pairs[threadIdx.x ^ 32] *= 2;
  STEP(1, __syncthreads());  // error: no barrier between
  b.out[globalIndex()] = pairs[threadIdx.x ^ 64];
}

template <int kWithout>
__global__ void asyncCopy(Buffers b) {
  __shared__ int tile[kThreads];
  __pipeline_memcpy_async(&tile[threadIdx.x], &b.in[globalIndex()], sizeof(int));
  STEP(0, __pipeline_commit());       // error: still in flight
  STEP(1, __pipeline_wait_prior(0));  // error: still in flight
  STEP(2, __syncthreads());           // error: data-race
  b.out[globalIndex()] = tile[threadIdx.x ^ 32];
}

template <int kWithout>
__global__ void mbarrier(Buffers b) {
  __shared__ int tile[kThreads];
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  if (threadIdx.x == 0) init(&barrier, kThreads);
  STEP(0, __syncthreads());  // error: barrier
  cuda::memcpy_async(&tile[threadIdx.x], &b.in[globalIndex()], cuda::aligned_size_t<4>(4), barrier);
  STEP(1, barrier.arrive_and_wait());  // error: still in flight
  int other = tile[threadIdx.x ^ 64];
  STEP(2, barrier.arrive_and_wait());  // error: no barrier between
  tile[threadIdx.x] = other;
  __syncthreads();
  b.out[globalIndex()] = tile[threadIdx.x ^ 1];
}

template <int kWithout>
__global__ void wholeGrid(Buffers b) {
  auto grid = cooperative_groups::this_grid();
  b.out[globalIndex()] = b.in[globalIndex()];
  STEP(0, grid.sync());  // error: different blocks
  int opposite = b.out[kCount - 1 - globalIndex()];
  STEP(1, grid.sync());  // error: different blocks
  b.out[globalIndex()] = opposite;
}

using Kernel = void (*)(Buffers);

template <class Instantiate, int... kSteps>
Kernel without(int step, Instantiate instantiate, std::integer_sequence<int, kSteps...>) {
  const Kernel kernels[] = {instantiate(std::integral_constant<int, kSteps - 1>())...};
  return kernels[step + 1];
}

#define CHOOSE(name, steps)          \
  if (strcmp(wanted, #name) == 0)    \
  return without(step, [](auto n) -> Kernel { return name<decltype(n)::value>; }, std::make_integer_sequence<int, steps + 1>())

Kernel choose(const char* wanted, int step) {
  CHOOSE(reverse, 1);
  CHOOSE(tiles, 2);
  CHOOSE(reduce, 3);
  CHOOSE(scanInGlobal, 2);
  CHOOSE(histogram, 2);
  CHOOSE(halfWarps, 2);
  CHOOSE(lastBlock, 4);
  CHOOSE(spinLock, 2);
  CHOOSE(relay, 4);
  CHOOSE(mailbox, 2);
  CHOOSE(namedBarriers, 2);
  CHOOSE(asyncCopy, 3);
  CHOOSE(mbarrier, 3);
  CHOOSE(wholeGrid, 2);
  abort();
}

int main(int, char** argv) {
  int host[kCount], *arrays[4];
  for (int i = 0; i < kCount; ++i) host[i] = i;
  for (int*& array : arrays) {
    cudaMalloc(&array, sizeof host);
    cudaMemset(array, 0, sizeof host);
  }
  cudaMemcpy(arrays[0], host, sizeof host, cudaMemcpyHostToDevice);
  Buffers buffers{arrays[0], arrays[1], arrays[2], arrays[3]};
  void* arguments[] = {&buffers};
  cudaLaunchCooperativeKernel((void*)choose(argv[1], atoi(argv[2])), kBlocks, kThreads, arguments);
  cudaDeviceSynchronize();
  for (int* array : arrays) cudaFree(array);
}
