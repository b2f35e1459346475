// Mistakes with clusters, bulk copies and alloca. The first argument names one, and a second asks for its fix.
#include <alloca.h>
#include <cooperative_groups.h>
#include <cuda.h>

#include <map>
#include <string>

namespace cg = cooperative_groups;

#define KERNEL(name) __global__ void __cluster_dims__(2) name(bool fixed, int* data, const __grid_constant__ CUtensorMap map)
#define ASM(text, ...) asm volatile(text ::__VA_ARGS__ : "memory")
#define T threadIdx.x

constexpr int kThreads = 64, kBlocks = 4, kBytes = 4 * kThreads;

__device__ unsigned shared(const void* pointer) { return __cvta_generic_to_shared(pointer); }
__device__ int* in_other_block(int* own) { return cg::this_cluster().map_shared_rank(own, 1 - blockIdx.x % 2); }
__device__ void sync_cluster() { cg::this_cluster().sync(); }
__device__ int& own_element(int* data) { return data[blockIdx.x * kThreads + T]; }

struct Barrier {
  uint64_t state;

  __device__ void expect(unsigned bytes) {
    if (T == 0) ASM("mbarrier.init.shared.b64 [%0], 1; mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;", "r"(shared(this)), "r"(bytes));
    sync_cluster();
  }
  __device__ void wait() {
    ASM("{ .reg .pred p; AGAIN: mbarrier.try_wait.parity.shared.b64 p, [%0], 0; @!p bra AGAIN; }", "r"(shared(this)));
  }
};

KERNEL(block_barrier_for_cluster) {
  __shared__ int tile[kThreads];
  tile[T] = 0;
  sync_cluster();
  tile[T] = T;
  fixed ? sync_cluster() : __syncthreads();
  own_element(data) = in_other_block(tile)[T];
  sync_cluster();
}

KERNEL(between_arrive_and_wait) {
  __shared__ int tile[kThreads];
  tile[T] = 0;
  sync_cluster();
  if (fixed) tile[T] = T;
  cg::this_cluster().barrier_arrive();
  if (!fixed) tile[T] = T;
  cg::this_cluster().barrier_wait();
  own_element(data) = in_other_block(tile)[T];
  sync_cluster();
}

// Whichever block runs first, the mistake must be found.
template <int kReader>
KERNEL(early_exit) {
  __shared__ int tile[kThreads];
  tile[T] = T;
  sync_cluster();
  if (blockIdx.x % 2 == kReader) own_element(data) = in_other_block(tile)[T];
  if (fixed) sync_cluster();
}

KERNEL(early_start) {
  __shared__ int tile[kThreads];
  if (fixed) sync_cluster();
  in_other_block(tile)[T] = T;
  sync_cluster();
  own_element(data) = tile[T];
}

KERNEL(block_index_as_rank) {
  __shared__ int tile[kThreads];
  tile[T] = T;
  sync_cluster();
  own_element(data) = cg::this_cluster().map_shared_rank(tile, fixed ? blockIdx.x % 2 : blockIdx.x)[T];
  sync_cluster();
}

KERNEL(remote_overflow) {
  __shared__ int tile[kThreads];
  sync_cluster();
  in_other_block(tile)[T + !fixed] = T;
  sync_cluster();
}

KERNEL(remote_unwritten) {
  __shared__ int tile[kThreads];
  if (fixed || blockIdx.x % 2 == 0) tile[T] = T;
  sync_cluster();
  if (in_other_block(tile)[T] > 5) own_element(data) = 1;
  sync_cluster();
}

KERNEL(remote_flag) {
  __shared__ int value, flag;
  if (T == 0) flag = 0;
  sync_cluster();
  if (T == 0 && blockIdx.x % 2 == 0) {
    *in_other_block(&value) = 7;
    if (fixed) __threadfence();
    atomicExch(in_other_block(&flag), 1);
  } else if (T == 0) {
    while (atomicAdd(&flag, 0) == 0) continue;
    __threadfence();
    own_element(data) = value;
  }
  sync_cluster();
}

KERNEL(barrier_never_reached) {
  if (fixed || blockIdx.x % 2 == 0) cg::this_cluster().barrier_arrive();
  cg::this_cluster().barrier_wait();
}

KERNEL(multicast_not_awaited) {
  __shared__ alignas(16) int tile[kThreads];
  __shared__ Barrier barrier;
  barrier.expect(kBytes);
  if (T == 0 && blockIdx.x % 2 == 0) {
    ASM("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [%0], [%1], 256, [%2], 3;",
        "r"(shared(tile)), "l"(data + kBlocks * kThreads), "r"(shared(&barrier)));
  }
  sync_cluster();
  if (fixed || blockIdx.x % 2 == 0) barrier.wait();
  own_element(data) = tile[T];
  sync_cluster();
}

__device__ void store_in_bulk(int* to, const int* tile, unsigned bytes) {
  ASM("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2; cp.async.bulk.commit_group;", "l"(to), "r"(shared(tile)), "r"(bytes));
}

KERNEL(source_reused) {
  __shared__ alignas(16) int tile[kThreads];
  tile[T] = T;
  ASM("fence.proxy.async;");
  __syncthreads();
  if (T == 0) store_in_bulk(&own_element(data), tile, kBytes);
  if (T == 0 && fixed) ASM("cp.async.bulk.wait_group.read 0;");
  __syncthreads();
  tile[T] = 0;
}

// The fence for the first turn does nothing for the second.
KERNEL(no_proxy_fence) {
  __shared__ alignas(16) int tile[kThreads];
  for (int turn = 0; turn < 2; ++turn) {
    tile[T] = T + turn;
    if (fixed || turn == 0) ASM("fence.proxy.async.shared::cta;");
    __syncthreads();
    if (T == 0) store_in_bulk(&own_element(data), tile, kBytes);
    if (T == 0) ASM("cp.async.bulk.wait_group 0;");
    __syncthreads();
  }
}

KERNEL(odd_bulk_size) {
  __shared__ alignas(16) int tile[kThreads];
  tile[T] = T;
  ASM("fence.proxy.async;");
  __syncthreads();
  if (T == 0) store_in_bulk(&own_element(data), tile, fixed ? 48 : 40);
}

__device__ void load_tile(const CUtensorMap* map, int row, unsigned bytes, int* data) {
  __shared__ alignas(128) int tile[kThreads];
  __shared__ Barrier barrier;
  barrier.expect(bytes);
  if (T == 0) {
    ASM("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {0, %2}], [%3];",
        "r"(shared(tile)), "l"(map), "r"(row), "r"(shared(&barrier)));
  }
  barrier.wait();
  own_element(data) = tile[T];
}

// The map claims more rows than the allocation has.
KERNEL(tensor_too_large) { load_tile(&map, fixed ? 16 : 31, kBytes, data); }
KERNEL(wrong_byte_count) { load_tile(&map, 16, fixed ? kBytes : 2 * kBytes, data); }

KERNEL(map_on_the_stack) {
  const CUtensorMap copy = map;
  load_tile(fixed ? &map : &copy, 16, kBytes, data);
}

KERNEL(alloca_overflow) {
  const int count = 1 + T % 5;
  auto* cells = static_cast<volatile int*>(alloca(4 * count));
  for (int i = 0; i < count + !fixed; ++i) cells[i] = i;
}

KERNEL(alloca_too_large) { static_cast<volatile char*>(alloca(T + (fixed ? 100 : 5000)))[0] = 1; }

int main(int count, char** arguments) {
#define NAMED(name) {#name, name}
  const std::map<std::string, decltype(&early_start)> kernels{
      NAMED(block_barrier_for_cluster), NAMED(between_arrive_and_wait), NAMED(early_exit<0>), NAMED(early_exit<1>),
      NAMED(early_start), NAMED(block_index_as_rank), NAMED(remote_overflow), NAMED(remote_unwritten),
      NAMED(remote_flag), NAMED(barrier_never_reached), NAMED(multicast_not_awaited), NAMED(source_reused),
      NAMED(odd_bulk_size), NAMED(tensor_too_large), NAMED(wrong_byte_count), NAMED(map_on_the_stack),
      NAMED(alloca_overflow), NAMED(alloca_too_large), NAMED(no_proxy_fence)};
  int* data;
  cudaMalloc(&data, 2 * kBlocks * kBytes);
  cudaMemset(data, 0, 2 * kBlocks * kBytes);
  CUtensorMap map;
  const cuuint64_t sizes[] = {16, 40}, stride = 64;
  const cuuint32_t box[] = {16, 4}, steps[] = {1, 1};
  decltype(&cuTensorMapEncodeTiled) encode;
  cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", reinterpret_cast<void**>(&encode), 12000, cudaEnableDefault);
  encode(&map, CU_TENSOR_MAP_DATA_TYPE_INT32, 2, data, sizes, &stride, box, steps, {}, {}, {}, {});
  kernels.at(arguments[1])<<<kBlocks, kThreads>>>(count > 2, data, map);
  cudaFree(data);
}
