// Prints a hash of what each kernel computes. kernel_probe.h100.txt is its output on an H100.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>

#include <cstdint>
#include <cstdio>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/pipeline>
#include <vector>

namespace cg = cooperative_groups;

constexpr int kThreads = 96, kWords = 1024;
constexpr unsigned kFull = 0xffffffff;

#define PROBE(name) __global__ void name(const unsigned* in, unsigned* out)
#define T threadIdx.x

__host__ __device__ unsigned mix(unsigned hash, unsigned value) { return (hash ^ value) * 0x9E3779B1 + (hash >> 15); }

__device__ unsigned fibonacci(unsigned n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__device__ __noinline__ unsigned odd_depth(unsigned n, const unsigned* above);
__device__ __noinline__ unsigned even_depth(unsigned n, const unsigned* above) {
  unsigned here[3] = {n, above[n % 3], above[0] + 1};
  return n == 0 ? here[1] : odd_depth(n - 1, here) + here[n % 3];
}
__device__ __noinline__ unsigned odd_depth(unsigned n, const unsigned* above) { return n == 0 ? 7 : 3 * even_depth(n - 1, above); }
PROBE(recursion) {
  const unsigned seed[3] = {in[T], 2, 3};
  out[T] = mix(fibonacci(T % 9), even_depth(T % 6, seed));
}

struct Shape {
  __device__ virtual unsigned area(unsigned scale) const = 0;
  __device__ virtual ~Shape() {}
};
struct Square : Shape {
  unsigned side;
  __device__ explicit Square(unsigned s) : side(s) {}
  __device__ unsigned area(unsigned scale) const override { return side * side * scale; }
};
struct Strip : Shape {
  __device__ unsigned area(unsigned scale) const override { return scale + 5; }
};
__device__ unsigned twice(unsigned x) { return 2 * x; }
__device__ unsigned flip(unsigned x) { return ~x; }
__device__ unsigned (*const kTable[])(unsigned) = {twice, flip, fibonacci};
PROBE(indirect_calls) {
  Shape* shape = T % 3 ? static_cast<Shape*>(new Square(T)) : new Strip;
  out[T] = shape->area(in[T]) + kTable[in[T] % 3](T % 7);
  delete shape;
}

struct Record {
  char tag;
  double weight;
  short pair[3];
  float score;
};
__device__ __noinline__ Record revise(Record record, signed char step, bool flag) {
  record.pair[record.tag % 3] += step;
  record.weight *= flag ? 2 : 0.5;
  return record;
}
PROBE(structs_by_value) {
  __shared__ Record staged[kThreads];
  staged[T] = revise({static_cast<char>(T), T * 1.5, {1, -2, 3}, 0.25f}, static_cast<signed char>(in[T]), T % 2);
  __syncthreads();
  const Record got = staged[kThreads - 1 - T];
  out[T] = mix(mix(got.tag, got.weight * 4), got.pair[0] + 3 * got.pair[1] + 7 * got.pair[2] + got.score * 8);
}

PROBE(switches_and_loops) {
  unsigned hash = in[T];
  for (unsigned i = 0; i < T % 11; ++i) {
    switch (hash % 9) {
      case 0: hash += 11; break;
      case 1: hash ^= hash << 3; continue;
      case 2: hash *= 7;
      case 3: hash -= i; break;
      case 4: if (i > 6) goto done; break;
      case 6: for (unsigned j = 0; j < hash % 5; ++j) hash = mix(hash, j); break;
      default: hash = ~hash;
    }
    hash = mix(hash, i);
  }
done:
  out[T] = hash;
}

__constant__ short kWeights[8] = {1, -2, 3, -4, 5, -6, 7, -8};
__device__ unsigned char global_bytes[kThreads];
__device__ const char* const kWord = "probe";
__device__ __noinline__ unsigned space_of(const void* p) { return __isGlobal(p) + 2 * __isShared(p) + 4 * __isLocal(p); }
PROBE(generic_pointers) {
  __shared__ unsigned char shared_bytes[kThreads];
  unsigned char local_bytes[5] = {1, 2, 3, 4, 5};
  unsigned char* places[] = {&global_bytes[T], &shared_bytes[T], &local_bytes[T % 5]};
  unsigned char* p = places[in[T] % 3];
  *p = T * 3;
  out[T] = mix(*p + space_of(p) * 256, kWeights[in[T] % 8] + kWord[T % 5] + local_bytes[in[T] % 5]);
}

PROBE(vector_accesses) {
  const uint4 wide = reinterpret_cast<const uint4*>(in)[T];
  const char4 bytes = reinterpret_cast<const char4*>(in)[3 * T];
  const short2 halves = __ldg(reinterpret_cast<const short2*>(in) + (T ^ 5));
  const longlong2 longs = reinterpret_cast<const longlong2*>(in)[kThreads - T];
  reinterpret_cast<uint2*>(out)[T] = {wide.x + wide.w + bytes.y, static_cast<unsigned>(halves.y + (longs.y >> 40))};
  reinterpret_cast<uchar2*>(out + 512)[T] = {static_cast<unsigned char>(wide.y), static_cast<unsigned char>(bytes.w)};
}

template <class Word>
__device__ void update_all(Word* cells, Word value) {
  atomicAdd(cells, value);
  atomicMax(cells + 1, value);
  atomicMin(cells + 2, value);
  atomicOr(cells + 3, value & value >> 7 & value >> 9 & value >> 13 & value >> 2);
  atomicXor(cells + 4, value);
  for (Word old = 0, seen; (seen = atomicCAS(cells + 5, old, old + value)) != old;) old = seen;
}
PROBE(atomics) {
  __shared__ int cells[8];
  if (T < 8) cells[T] = T;
  __syncthreads();
  update_all<int>(cells, in[T]);
  update_all(out, in[T]);
  update_all(reinterpret_cast<unsigned long long*>(out + 8), in[T] * 0x10001ULL);
  atomicMin(reinterpret_cast<long long*>(out + 20), static_cast<int>(in[T]) * 3LL);
  atomicInc(out + 22, 10);
  atomicDec(out + 23, 7);
  atomicAdd(reinterpret_cast<float*>(out + 24), T * 0.25f);
  atomicAdd(reinterpret_cast<float*>(out + 25), 1e-40f);
  atomicAdd(reinterpret_cast<double*>(out + 26), T * 0.5);
  atomicAdd(reinterpret_cast<__half*>(out + 28) + T % 2, __float2half(T % 4));
  atomicAdd(reinterpret_cast<__half2*>(out + 29), __floats2half2_rn(1, -2));
  atomicAdd(reinterpret_cast<__nv_bfloat16*>(out + 30), __float2bfloat16(1));
  cuda::atomic_ref<unsigned, cuda::thread_scope_device>(out[31]).fetch_sub(T);
  out[64 + T] = atomicExch(out + 256 + T, in[T]) + atomicAnd(out + 256 + T, 0xff00);
  __syncthreads();
  if (T < 8) out[32 + T] = cells[T];
}

PROBE(shuffles) {
  unsigned hash = 0;
  for (int width = 2; width <= 32; width *= 4) {
    hash = mix(hash, __shfl_sync(kFull, in[T], in[T] % 40, width));
    hash = mix(hash, __shfl_up_sync(kFull, in[T], 3, width));
    hash = mix(hash, __shfl_down_sync(kFull, in[T], 5, width));
    hash = mix(hash, __shfl_xor_sync(kFull, in[T], 9, width));
  }
  if (T % 2) hash += __shfl_xor_sync(kFull, hash, 1);
  else hash ^= __shfl_xor_sync(kFull, hash * 3, 1);
  out[T] = hash + static_cast<unsigned>(__shfl_sync(0xffU << T % 32 / 8 * 8, T * 0.5, 2, 8));
}

PROBE(votes_and_matches) {
  const unsigned odd = __ballot_sync(kFull, in[T] & 1);
  const unsigned mine = in[T] & 1 ? odd : ~odd;
  int all_same = 0;
  unsigned hash = mix(__all_sync(mine, in[T] & 1), __any_sync(mine, T == 40) + 2 * __uni_sync(kFull, T < 50));
  hash = mix(hash, __match_any_sync(mine, in[T] % 5));
  hash = mix(hash, __match_any_sync(kFull, (in[T] % 3ULL) << 40));
  hash = mix(hash, __match_all_sync(kFull, T / 48, &all_same));
  hash = mix(hash, __reduce_add_sync(mine, in[T]) + __reduce_min_sync(kFull, static_cast<int>(in[T])));
  hash = mix(hash, __reduce_max_sync(mine, in[T]) + __reduce_xor_sync(kFull, in[T]) + __reduce_or_sync(mine, T));
  unsigned masks[4];
  asm("mov.u32 %0, %%lanemask_lt; mov.u32 %1, %%lanemask_le; mov.u32 %2, %%lanemask_gt; mov.u32 %3, %%lanemask_ge;"
      : "=r"(masks[0]), "=r"(masks[1]), "=r"(masks[2]), "=r"(masks[3]));
  for (unsigned mask : masks) hash = mix(hash, mask);
  out[T] = hash + all_same;
}

PROBE(barriers) {
  __shared__ unsigned handed[32];
  const unsigned votes = __syncthreads_count(in[T] & 1) + 128 * __syncthreads_and(T < 95) + 256 * __syncthreads_or(T == 70);
  out[T] = votes;
  if (T < 32) {
    handed[T] = in[T];
    asm volatile("bar.arrive 3, 64;" ::: "memory");
  } else if (T < 64) {
    asm volatile("bar.sync 3, 64;" ::: "memory");
    out[T] += handed[63 - T];
  }
}

PROBE(groups) {
  const cg::thread_block block = cg::this_thread_block();
  const auto tile = cg::tiled_partition<8>(block);
  const auto warp = cg::tiled_partition<32>(block);
  const cg::coalesced_group same = cg::labeled_partition(warp, in[T] % 3);
  unsigned hash = mix(cg::reduce(tile, in[T], cg::greater<unsigned>()), cg::inclusive_scan(warp, in[T]));
  hash = mix(hash, same.size() * 32 + same.thread_rank() + same.shfl(T, 0));
  out[T] = mix(hash, tile.ballot(in[T] & 2) + cg::reduce(same, T, cg::plus<unsigned>()));
}

PROBE(asynchronous_copies) {
  __shared__ __align__(16) unsigned cut[4 * kThreads], whole[2 * kThreads], staged[2][kThreads];
  __shared__ cuda::barrier<cuda::thread_scope_block> filled;
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  const cg::thread_block block = cg::this_thread_block();
  if (T == 0) init(&filled, kThreads);
  auto pipeline = cuda::make_pipeline(block, &state);
  __pipeline_memcpy_async(cut + 4 * T, in + 4 * T, 16, 6);
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
  cuda::memcpy_async(whole + 2 * T, in + 2 * T, cuda::aligned_size_t<8>(8), filled);
  filled.arrive_and_wait();
  unsigned hash = mix(cut[in[T] % (4 * kThreads)], whole[in[T] % (2 * kThreads)]);
  for (int round = 0; round < 4; ++round) {
    pipeline.producer_acquire();
    cuda::memcpy_async(block, staged[round % 2], in + round * kThreads, cuda::aligned_size_t<4>(4 * kThreads), pipeline);
    pipeline.producer_commit();
    pipeline.consumer_wait();
    hash = mix(hash, staged[round % 2][kThreads - 1 - T]);
    pipeline.consumer_release();
  }
  out[T] = hash;
}

PROBE(mathematics) {
  const float x = in[T] % 2560 / 128.0f - 10;
  const double y = x * 1e3;
  const auto coarse = [](double value) { return static_cast<unsigned>(static_cast<int>(rint(value * 64))); };
  unsigned hash = mix(coarse(sinf(x) + expf(x / 4) + powf(2.5f, x / 8)), coarse(cos(y * 1e9) + log(fabs(y) + 1) + erf(x)));
  hash = mix(hash, __float_as_uint(sqrtf(fabsf(x)) / 3) + __double2hiint(y / 7));
  out[T] = mix(hash, static_cast<unsigned>((static_cast<unsigned __int128>(in[T]) << 70) / (T + 3) >> 50));
}

struct Table {
  unsigned entries[20];
  char last;
};
__device__ __noinline__ unsigned look_up(const Table& table, unsigned key) { return table.entries[key % 20]; }
__global__ void parameters(const __grid_constant__ Table fixed, Table copy, signed char small, unsigned* out) {
  const unsigned thread = T + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
  copy.entries[thread % 20] += small;
  out[thread + 30 * (blockIdx.x + 2 * blockIdx.z)] = look_up(fixed, thread) + copy.entries[T] + fixed.last + gridDim.z;
}

__global__ void printing() {
  const int used = printf("%d %5u|%-4x|%c %lld %llu %hd\n", -3, 7U, 255, 'q', -(1LL << 40), ~0ULL, short{-9});
  printf("%f %.2e %g %8.3f|%+d %% %s|%6s|%.2s %p %d\n", 1.5f, 12345.678, 1e-7, -2.25, 4, "text", "ab", "xyz", nullptr, used);
}

int main() {
  std::vector<unsigned> words(kWords);
  for (int i = 0; i < kWords; ++i) words[i] = mix(mix(i, 77), i);
  unsigned *in, *out;
  cudaMalloc(&in, 4 * kWords);
  cudaMalloc(&out, 4 * kWords);
  cudaMemcpy(in, words.data(), 4 * kWords, cudaMemcpyHostToDevice);
  cudaDeviceSetLimit(cudaLimitStackSize, 8192);

  const auto record = [&](const char* name, auto launch) {
    cudaMemset(out, 0, 4 * kWords);
    launch();
    const cudaError_t status = cudaMemcpy(words.data(), out, 4 * kWords, cudaMemcpyDeviceToHost);
    unsigned hash = 0;
    for (unsigned word : words) hash = mix(hash, word);
    printf("%s: %s %08x\n", name, cudaGetErrorName(status), hash);
  };
#define RECORD(name) record(#name, [&] { name<<<1, kThreads>>>(in, out); })
  RECORD(recursion);
  RECORD(indirect_calls);
  RECORD(structs_by_value);
  RECORD(switches_and_loops);
  RECORD(generic_pointers);
  RECORD(vector_accesses);
  RECORD(atomics);
  RECORD(shuffles);
  RECORD(votes_and_matches);
  RECORD(barriers);
  RECORD(groups);
  RECORD(asynchronous_copies);
  RECORD(mathematics);
  Table table{{}, 9};
  for (unsigned i = 0; i < 20; ++i) table.entries[i] = i * i;
  record("parameters", [&] { parameters<<<dim3(2, 1, 3), dim3(5, 3, 2)>>>(table, table, -4, out); });
  record("printing", [] { printing<<<1, 1>>>(); });
  cudaFree(in);
  cudaFree(out);
}
