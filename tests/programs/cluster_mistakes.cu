// Mistakes with clusters, barriers, copies and alloca. The first argument names one, and a second asks for its fix.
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

KERNEL(second_arrival) {
  cg::this_cluster().barrier_arrive();
  if (fixed) cg::this_cluster().barrier_wait();
  sync_cluster();
}

KERNEL(remote_by_own_instruction) {
  __shared__ int tile[kThreads];
  sync_cluster();
  const unsigned remote = shared(in_other_block(tile) + T);
  if (fixed) ASM("st.shared::cluster.u32 [%0], 1;", "r"(remote));
  if (!fixed) ASM("st.shared.u32 [%0], 1;", "r"(remote));
  sync_cluster();
}

KERNEL(remote_wait) {
  __shared__ Barrier barrier;
  barrier.expect(0);
  ASM("{ .reg .pred p; AGAIN: mbarrier.try_wait.parity.b64 p, [%0], 0; @!p bra AGAIN; }",
      "l"(cg::this_cluster().map_shared_rank(&barrier, fixed ? blockIdx.x % 2 : 0)));
  sync_cluster();
}

KERNEL(counts_differ) { ASM("bar.sync 1, %0;", "r"(fixed || T < 32 ? 64 : 32)); }

KERNEL(only_some_reduce) {
  if (fixed || T < 32) ASM("{ .reg .pred p; setp.ne.u32 p, %0, 0; barrier.red.or.pred p, 1, 64, p; }", "r"(T));
  else ASM("barrier.sync 1, 64;");
}

__device__ void arrive_alone(uint64_t* barrier, unsigned expected, unsigned arrivals, bool may_complete = true) {
  if (T != 0) return;
  ASM("mbarrier.init.b64 [%0], %1;", "l"(barrier), "r"(expected));
  if (may_complete) ASM("mbarrier.arrive.b64 _, [%0], %1;", "l"(barrier), "r"(arrivals));
  else ASM("mbarrier.arrive.noComplete.b64 _, [%0], %1;", "l"(barrier), "r"(arrivals));
}

__shared__ uint64_t lone_barrier;
KERNEL(too_many_arrivals) { arrive_alone(&lone_barrier, 4, fixed ? 4 : 5); }
KERNEL(last_arrival_may_not_complete) { arrive_alone(&lone_barrier, 4, fixed ? 3 : 4, false); }
KERNEL(huge_arrival_count) { arrive_alone(&lone_barrier, (1 << 20) - fixed, 1); }
KERNEL(mbarrier_in_global_memory) { arrive_alone(fixed ? &lone_barrier : reinterpret_cast<uint64_t*>(data), 1, 1); }

__device__ void add_vector(void* to) { ASM("red.v4.f32.add [%0], {%1, %1, %1, %1};", "l"(to), "f"(1.0f)); }
KERNEL(misaligned_vector_atomic) { add_vector(data + (fixed ? 4 : 2)); }

KERNEL(vector_atomic_in_shared_memory) {
  __shared__ float4 sum;
  add_vector(fixed ? static_cast<void*>(data) : &sum);
}

KERNEL(misaligned_discard) {
  if (T == 0) ASM("discard.global.L2 [%0], 128;", "l"(&own_element(data) + (fixed ? 32 : 16)));
}

__device__ void copy_part(const void* source, unsigned bytes) {
  __shared__ int4 tile[kThreads];
  ASM("cp.async.ca.shared.global [%0], [%1], 16, %2; cp.async.wait_all;", "r"(shared(tile + T)), "l"(source), "r"(bytes));
}

KERNEL(source_larger_than_copy) { copy_part(data, fixed ? T % 17 : T); }
KERNEL(misaligned_partial_copy) { copy_part(data + 1, fixed ? 0 : 8); }

KERNEL(misaligned_bulk_reduction) {
  __shared__ alignas(16) int tile[4];
  if (T != 0) return;
  for (int& each : tile) each = 1;
  ASM("fence.proxy.async; cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [%0], [%1], 16;"
      "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;", "l"(data + (fixed ? 4 : 1)), "r"(shared(tile)));
}

KERNEL(map_copied_by_one_lane) {
  __shared__ alignas(128) int copy[kThreads];
  copy[T] = T;
  __syncthreads();
  if (T >= (fixed ? 32 : 1)) return;
  ASM("tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [%0], [%1], 128;",
      "l"(data + blockIdx.x * kThreads), "r"(shared(copy)));
}

int main(int count, char** arguments) {
#define NAMED(name) {#name, name}
  const std::map<std::string, decltype(&early_start)> kernels{
      NAMED(block_barrier_for_cluster), NAMED(between_arrive_and_wait), NAMED(early_exit<0>), NAMED(early_exit<1>),
      NAMED(early_start), NAMED(block_index_as_rank), NAMED(remote_overflow), NAMED(remote_unwritten),
      NAMED(remote_flag), NAMED(barrier_never_reached), NAMED(multicast_not_awaited), NAMED(source_reused),
      NAMED(odd_bulk_size), NAMED(tensor_too_large), NAMED(wrong_byte_count), NAMED(map_on_the_stack),
      NAMED(alloca_overflow), NAMED(alloca_too_large), NAMED(no_proxy_fence),
      NAMED(second_arrival), NAMED(remote_by_own_instruction), NAMED(remote_wait), NAMED(counts_differ),
      NAMED(only_some_reduce), NAMED(too_many_arrivals), NAMED(last_arrival_may_not_complete),
      NAMED(huge_arrival_count), NAMED(mbarrier_in_global_memory), NAMED(misaligned_vector_atomic),
      NAMED(vector_atomic_in_shared_memory), NAMED(misaligned_discard), NAMED(source_larger_than_copy),
      NAMED(misaligned_partial_copy), NAMED(misaligned_bulk_reduction), NAMED(map_copied_by_one_lane)};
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
