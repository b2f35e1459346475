#include "capture/validity.h"

#include <algorithm>

namespace warpsan::capture {
namespace {

// No GPU's limits are higher.
constexpr Dim3 kLargestGrid{0x7fff'ffff, 65'535, 65'535}, kLargestBlock{1024, 1024, 64}, kLargestCluster{16, 16, 16};
constexpr uint64_t kMostThreads = 1024, kMostSharedBytes = 256 << 10, kLargestStack = 512 << 10;
constexpr uint64_t kLargestBuffer = uint64_t{1} << 42, kAddresses = uint64_t{1} << 57;

bool is_within(Dim3 size, Dim3 limit) { return size.x - 1 < limit.x && size.y - 1 < limit.y && size.z - 1 < limit.z; }

bool holds(const Capture& capture, uint64_t address, uint64_t bytes) {
  const auto after = std::ranges::upper_bound(capture.buffers, address, {}, &Buffer::address);
  if (after == capture.buffers.begin()) return false;
  const Buffer& buffer = *std::prev(after);
  return !buffer.object.freed && address <= buffer.end() && bytes <= buffer.end() - address;
}

bool is_sound(const Capture& capture, const Copy& copy) {
  return holds(capture, copy.to, copy.bytes) && holds(capture, copy.from, copy.bytes);
}

bool is_sound(const Capture& capture, const Fill& fill) { return holds(capture, fill.to, fill.bytes); }

bool is_sound(const Capture& capture, const Kernel& kernel) {
  const auto& [name, grid, block, shared_bytes, device, stack] = kernel.launch;
  const Dim3 cluster = kernel.cluster == Dim3{0, 0, 0} ? Dim3{1, 1, 1} : kernel.cluster;
  return kernel.code < capture.codes.size() && is_within(grid, kLargestGrid) && is_within(block, kLargestBlock) &&
         block.volume() <= kMostThreads && shared_bytes <= kMostSharedBytes && kernel.resident_blocks != 0 &&
         is_within(cluster, kLargestCluster) && cluster.volume() <= kLargestCluster.x && grid.x % cluster.x == 0 &&
         grid.y % cluster.y == 0 && grid.z % cluster.z == 0;
}

}  // namespace

std::string_view flaw_in(const Capture& capture) {
  uint64_t end = 0;
  for (const Buffer& buffer : capture.buffers) {
    if (buffer.address < end || buffer.address >= kAddresses || buffer.object.size - 1 >= kLargestBuffer)
      return "its buffers overlap, or are out of range";
    end = buffer.end();
    const uint64_t bytes = buffer.object.freed ? 0 : buffer.object.size;
    if (buffer.before.size() != bytes || (buffer.after && buffer.after->size() != bytes))
      return "a buffer's contents do not have its size";
    if (!buffer.object.name.empty() && (buffer.code >= capture.codes.size() || buffer.object.freed))
      return "a variable belongs to no code";
  }
  if (capture.gpu.multiprocessors == 0 || capture.gpu.stack_limit > kLargestStack) return "its GPU is none that exists";
  const auto is_sound_step = [&](const Step& step) {
    return std::visit([&](const auto& each) { return is_sound(capture, each); }, step);
  };
  if (capture.steps.empty() || !std::ranges::all_of(capture.steps, is_sound_step))
    return "no GPU would take its launch";
  return "";
}

}  // namespace warpsan::capture
