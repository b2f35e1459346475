#include "debuggee/history/write_log.h"

#include <x86intrin.h>

#include <algorithm>

#include "engine/run/block.h"

namespace warpsan::debuggee {
namespace {

using Shape = memory::AccessPattern::Shape;

constexpr size_t kChunkEntries = 4096;

}  // namespace

// Enough for each word to have been written once by a scattered store, with room to spare.
uint64_t WriteLog::budget_for(uint64_t object_size) { return std::max<uint64_t>(3 * object_size, 4 << 20); }

void WriteLog::start_chunk(uint64_t object_size) {
  if (memory_ <= budget_for(object_size)) {
    chunks_.emplace_back();
    if (chunks_.size() > 1) chunks_.back().entries.reserve(kChunkEntries);
    return;
  }
  std::ranges::rotate(chunks_, chunks_.begin() + 1);
  Chunk& oldest = chunks_.back();
  forgotten_until_ = oldest.entries.back().time;
  memory_ -= oldest.memory();
  oldest.entries.clear();
  oldest.patterns.clear();
}

inline bool WriteLog::join(const engine::Warp& warp, const engine::AccessSite& site, const engine::Part& part) {
  if (chunks_.empty() || part.pattern.shape != Shape::linear) return false;
  Entry& last = chunks_.back().entries.back();
  const Dim3 block = warp.block->position;
  const bool goes_on = last.access == site.access.index && last.is_linear && (last.lanes & part.lanes) == kAllLanes &&
                       last.stride_or_pattern == part.pattern.stride && block.y == last.block.y &&
                       block.z == last.block.z &&
                       part.offset == last.offset + uint64_t{last.warps} * kWarpSize * part.pattern.stride &&
                       (int64_t{block.x} - last.block.x) * last.warps_in_block + warp.index - last.warp == last.warps;
  last.warps += goes_on ? 1 : 0;
  return goes_on;
}

void WriteLog::add(const engine::Warp& warp, const engine::AccessSite& site, const engine::Part& part, bool may_join) {
  if (may_join && join(warp, site, part)) return;
  if (chunks_.empty() || chunks_.back().entries.size() == kChunkEntries) start_chunk(part.region->size);
  auto& [entries, patterns] = chunks_.back();
  const memory::AccessPattern& pattern = part.pattern;
  const bool is_linear = pattern.shape == Shape::linear || pattern.shape == Shape::uniform;
  if (!is_linear && (patterns.empty() || patterns.back() != pattern.offsets)) {
    patterns.push_back(pattern.offsets);
    memory_ += sizeof pattern.offsets;
  }
  const uint32_t stride = pattern.shape == Shape::linear ? pattern.stride : 0;
  entries.push_back({__rdtsc(), part.offset, warp.block->position, part.lanes, site.access.index,
                     is_linear ? stride : static_cast<uint32_t>(patterns.size() - 1), static_cast<uint8_t>(warp.index),
                     static_cast<uint8_t>(site.access.bytes()), is_linear,
                     static_cast<uint8_t>(warp.block->warps().size())});
  memory_ += sizeof(Entry);
}

void WriteLog::for_each_in(const Chunk& chunk, const Entry& entry, uint64_t begin, uint64_t end,
                           const std::function<void(const Store&)>& visit) {
  const uint64_t stride = entry.is_linear ? entry.stride_or_pattern : 0;
  for (uint64_t warp = entry.warp, start = entry.offset; warp < entry.warp + entry.warps && start < end;
       ++warp, start += stride * kWarpSize) {
    if (entry.is_linear && start + stride * kWarpSize + entry.bytes <= begin) continue;
    const Dim3 block{static_cast<uint32_t>(entry.block.x + warp / entry.warps_in_block), entry.block.y, entry.block.z};
    for (const unsigned lane : EachLane{entry.lanes}) {
      const uint64_t offset = start + (entry.is_linear ? (lane - first_lane(entry.lanes)) * stride
                                                       : chunk.patterns[entry.stride_or_pattern][lane]);
      const auto thread = static_cast<uint32_t>(warp % entry.warps_in_block * kWarpSize + lane);
      if (offset < end && offset + entry.bytes > begin)
        visit({entry.time, offset, entry.bytes, entry.access, block, thread});
    }
  }
}

void WriteLog::for_each(uint64_t begin, uint64_t end, const std::function<void(const Store&)>& visit) const {
  for (const Chunk& chunk : chunks_) {
    for (const Entry& entry : chunk.entries) for_each_in(chunk, entry, begin, end, visit);
  }
}

}  // namespace warpsan::debuggee
