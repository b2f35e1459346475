// Correct: CUB's device-wide algorithms, with their decoupled look-back, volatile flags and warp-level ranking.
#include <algorithm>
#include <cstdio>
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <numeric>
#include <vector>

constexpr int kCount = 60000, kBins = 64, kLimit = 1 << 12;

struct IsOdd {
  __device__ bool operator()(int value) const { return value % 2; }
};

// Too wide to share a word with its status, so the look-back needs fences.
struct Triple {
  int a, b, c;
  __host__ __device__ Triple operator+(Triple other) const { return {a + other.a, b + other.b, c + other.c}; }
};

template <class Algorithm>
void run(Algorithm algorithm) {
  void* scratch = nullptr;
  size_t bytes = 0;
  algorithm(scratch, bytes);
  cudaMalloc(&scratch, bytes);
  algorithm(scratch, bytes);
  cudaDeviceSynchronize();
  cudaFree(scratch);
}

int main() {
  int *in, *out, *count;
  cudaMallocManaged(&in, kCount * sizeof(int));
  cudaMallocManaged(&out, kCount * sizeof(int));
  cudaMallocManaged(&count, sizeof(int));
  for (int i = 0; i < kCount; ++i) in[i] = i * 2654435761u % kLimit;
  const int total = std::accumulate(in, in + kCount, 0);
  bool good = true;

  run([&](void* p, size_t& n) { cub::DeviceReduce::Sum(p, n, in, out, kCount); });
  good &= out[0] == total;
  run([&](void* p, size_t& n) { cub::DeviceScan::InclusiveSum(p, n, in, out, kCount); });
  good &= out[kCount - 1] == total;
  run([&](void* p, size_t& n) { cub::DeviceScan::InclusiveScan(p, n, (Triple*)in, (Triple*)out, cuda::std::plus<>(), kCount / 3); });
  good &= out[kCount - 3] + out[kCount - 2] + out[kCount - 1] == total;
  run([&](void* p, size_t& n) { cub::DeviceSelect::If(p, n, in, out, count, kCount, IsOdd()); });
  good &= *count == std::count_if(in, in + kCount, [](int value) { return value % 2; });
  run([&](void* p, size_t& n) { cub::DeviceHistogram::HistogramEven(p, n, in, out, kBins + 1, 0, kLimit, kCount); });
  good &= std::accumulate(out, out + kBins, 0) == kCount;
  run([&](void* p, size_t& n) { cub::DeviceRadixSort::SortKeys(p, n, in, out, kCount); });
  good &= std::is_sorted(out, out + kCount) && std::accumulate(out, out + kCount, 0) == total;
  // In place, so a tile overwrites what earlier tiles have read.
  const int odd = *count;
  run([&](void* p, size_t& n) { cub::DeviceSelect::If(p, n, out, count, kCount, IsOdd()); });
  good &= *count == odd;

  for (int* buffer : {in, out, count}) cudaFree(buffer);
  puts(good ? "ok" : "wrong");
  return !good;
}
