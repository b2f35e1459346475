#include "workloads.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <random>

namespace warpsan::bench {
namespace {

constexpr int kBlock = 256;
constexpr int kMillion = 1 << 20;
constexpr auto kUnsigned = Job::Element::unsigned_int;

/// `full * scale`, as a whole number of `unit`s and at least one.
int scaled(int full, double scale, int unit) { return std::max(1, static_cast<int>(full * scale / unit)) * unit; }

int blocks_for(int threads) { return (threads + kBlock - 1) / kBlock; }

/// Integers below `limit`: the same ones in every program.
std::vector<uint32_t> random_integers(int count, uint32_t limit, uint32_t seed) {
  std::mt19937 generator(seed);
  std::vector<uint32_t> values(count);
  for (uint32_t& value : values) value = static_cast<uint32_t>((generator() * uint64_t{limit}) >> 32);
  return values;
}

/// Sixteenths from 0 to 1, whose sums and products are mostly exact however a compiler fuses them.
std::vector<float> random_reals(int count, uint32_t seed) {
  std::vector<float> values;
  values.reserve(count);
  for (const uint32_t sixteenths : random_integers(count, 17, seed))
    values.push_back(static_cast<float>(sixteenths) / 16);
  return values;
}

template <typename T>
Buffer upload(Device& device, const std::vector<T>& values) {
  const Buffer buffer = device.allocate(values.size() * sizeof(T));
  device.write(buffer, values.data());
  return buffer;
}

/// Room for `count` floats or integers.
Buffer allocate(Device& device, int count) { return device.allocate(count * sizeof(uint32_t)); }

/// The `Job::launch` of a workload that has only one kernel.
std::function<void()> launcher(Device& device, const std::string& kernel, Shape grid, Shape block,
                               const std::vector<Argument>& arguments) {
  return [=, &device] { device.launch(kernel, grid, block, arguments); };
}

Job triad(Device& device, double scale) {
  const int n = scaled(16 * kMillion, scale, 1);
  const Buffer a = allocate(device, n);
  const Buffer b = upload(device, random_reals(n, 1));
  const Buffer c = upload(device, random_reals(n, 2));
  return {launcher(device, "triad", {blocks_for(n)}, {kBlock}, {a, b, c, 3.0f, n}), 40, a};
}

Job matmul(Device& device, double scale) {
  const int n = scaled(896, std::cbrt(scale), 16);
  const Buffer a = upload(device, random_reals(n * n, 1));
  const Buffer b = upload(device, random_reals(n * n, 2));
  const Buffer c = allocate(device, n * n);
  return {launcher(device, "matmul", {n / 16, n / 16}, {16, 16}, {c, a, b, n}), 1, c};
}

Job transpose(Device& device, double scale) {
  const int width = 3200;
  const int height = scaled(2400, scale, 32);
  const Buffer in = upload(device, random_reals(width * height, 1));
  const Buffer out = allocate(device, width * height);
  return {launcher(device, "transpose", {width / 32, height / 32}, {32, 8}, {out, in, width, height}), 30, out};
}

Job reduce(Device& device, double scale) {
  const int n = scaled(8'000'001, scale, 1);
  const Buffer in = upload(device, random_integers(n, 1000, 1));
  const Buffer sums = allocate(device, blocks_for(n));
  return {launcher(device, "reduce", {blocks_for(n)}, {kBlock}, {sums, in, n}), 10, sums, kUnsigned};
}

Job column_sums(Device& device, double scale) {
  const int width = scaled(100'000, scale, 1);
  const int height = 64;
  const Buffer matrix = upload(device, random_reals(width * height, 1));
  const Buffer sums = allocate(device, width);
  return {launcher(device, "column_sums", {blocks_for(width)}, {kBlock}, {sums, matrix, width, height}), 100, sums};
}

/// Returns the launches that put the prefix sums of `in` into `out`.
std::function<void()> plan_scan(Device& device, Buffer out, Buffer in, int n) {
  const int blocks = blocks_for(n);
  const Buffer totals = allocate(device, blocks);
  auto scan_blocks = launcher(device, "scan_blocks", {blocks}, {kBlock}, {out, totals, in, n});
  if (blocks == 1) return scan_blocks;
  const Buffer scanned_totals = allocate(device, blocks);
  return [=, &device, scan_totals = plan_scan(device, scanned_totals, totals, blocks)] {
    scan_blocks();
    scan_totals();
    device.launch("add_earlier_blocks", {blocks}, {kBlock}, {out, scanned_totals, n});
  };
}

Job scan(Device& device, double scale) {
  const int n = scaled(4'000'001, scale, 1);
  const Buffer in = upload(device, random_integers(n, 100, 1));
  const Buffer out = allocate(device, n);
  return {plan_scan(device, out, in, n), 10, out, kUnsigned};
}

Job jacobi(Device& device, double scale) {
  const int width = 2048;
  const int height = scaled(1024, scale, 8);
  const Buffer even = upload(device, random_reals(width * height, 1));
  const Buffer odd = allocate(device, width * height);
  const auto two_sweeps = [=, &device] {
    device.launch("jacobi", {width / 32, height / 8}, {32, 8}, {odd, even, width, height});
    device.launch("jacobi", {width / 32, height / 8}, {32, 8}, {even, odd, width, height});
  };
  return {two_sweeps, 100, even};
}

Job convolve(Device& device, double scale) {
  const int width = 1920;
  const int height = scaled(1088, scale, 16);
  const Buffer in = upload(device, random_reals(width * height, 1));
  const Buffer weights = upload(device, random_reals(5 * 5, 2));
  const Buffer out = allocate(device, width * height);
  return {launcher(device, "convolve", {width / 16, height / 16}, {16, 16}, {out, in, weights, width, height}), 20,
          out};
}

Job histogram(Device& device, double scale) {
  const int per_block = 4096;
  const int n = scaled(8 * kMillion, scale, per_block);
  const Buffer values = upload(device, random_integers(n, 1000, 1));
  const Buffer bins = upload(device, std::vector<uint32_t>(256));
  return {launcher(device, "histogram", {n / per_block}, {kBlock}, {bins, values}), 25, bins, kUnsigned};
}

Job mandelbrot(Device& device, double scale) {
  const int side = scaled(1536, std::sqrt(scale), 16);
  const float step = 2.5f / static_cast<float>(side);
  const Buffer counts = allocate(device, side * side);
  return {launcher(device, "mandelbrot", {side / 16, side / 16}, {16, 16}, {counts, side, step, step, 500}), 1, counts,
          kUnsigned};
}

Job binary_search(Device& device, double scale) {
  const int n = scaled(2 * kMillion, scale, kBlock);
  const int size = 200'000;
  std::vector<uint32_t> sorted = random_integers(size, 100, 1);
  std::partial_sum(sorted.begin(), sorted.end(), sorted.begin());
  const Buffer table = upload(device, sorted);
  const Buffer keys = upload(device, random_integers(n, sorted.back(), 2));
  const Buffer places = allocate(device, n);
  return {launcher(device, "binary_search", {n / kBlock}, {kBlock}, {places, keys, table, size}), 4, places, kUnsigned};
}

Job spmv(Device& device, double scale) {
  const int rows = scaled(300'000, scale, 1);
  std::vector<uint32_t> starts = random_integers(rows + 1, 32, 1);
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  const int entries = static_cast<int>(starts.back());
  const Buffer row_starts = upload(device, starts);
  const Buffer columns = upload(device, random_integers(entries, rows, 2));
  const Buffer values = upload(device, random_reals(entries, 3));
  const Buffer x = upload(device, random_reals(rows, 4));
  const Buffer y = allocate(device, rows);
  return {launcher(device, "spmv", {blocks_for(rows)}, {kBlock}, {y, row_starts, columns, values, x, rows}), 60, y};
}

Job bitonic(Device& device, double scale) {
  const int n = static_cast<int>(std::bit_floor<unsigned>(scaled(2 * kMillion, scale, 2 * kBlock)));
  const Buffer unsorted = upload(device, random_integers(n, UINT32_MAX, 1));
  const Buffer keys = allocate(device, n);
  const auto sort = [=, &device] {
    const Shape pairs{n / 2 / kBlock};
    device.launch("copy_keys", {n / kBlock}, {kBlock}, {keys, unsorted});
    for (int run = 2; run <= n; run *= 2) {
      int gap = run / 2;
      for (; gap > kBlock; gap /= 2) device.launch("bitonic_step", pairs, {kBlock}, {keys, run, gap});
      device.launch("bitonic_finish", pairs, {kBlock}, {keys, run, gap});
    }
  };
  return {sort, 1, keys, kUnsigned};
}

Job nbody(Device& device, double scale) {
  const int n = scaled(16384, std::sqrt(scale), kBlock);
  const Buffer bodies = upload(device, random_reals(4 * n, 1));
  const Buffer accelerations = allocate(device, 4 * n);
  return {launcher(device, "nbody", {n / kBlock}, {kBlock}, {accelerations, bodies, n}), 1, accelerations};
}

Job tiny_launches(Device& device, double scale) {
  const int steps = scaled(150'000, scale, 1);
  const Buffer state = upload(device, random_integers(2 * 64, UINT32_MAX, 1));
  const auto run_steps = [=, &device] {
    for (int step = 0; step < steps; ++step) device.launch("mix_in", {2}, {64}, {state, step});
  };
  return {run_steps, 1, state, kUnsigned};
}

constexpr auto kWorkloads = std::to_array<Workload>({
    {"triad", triad},
    {"matmul", matmul},
    {"transpose", transpose},
    {"reduce", reduce},
    {"column_sums", column_sums},
    {"scan", scan},
    {"jacobi", jacobi},
    {"convolve", convolve},
    {"histogram", histogram},
    {"mandelbrot", mandelbrot},
    {"binary_search", binary_search},
    {"spmv", spmv},
    {"bitonic", bitonic},
    {"nbody", nbody},
    {"tiny_launches", tiny_launches},
});

}  // namespace

std::span<const Workload> workloads() { return kWorkloads; }

}  // namespace warpsan::bench
