#include "debuggee/history/write_log.h"

#include <x86intrin.h>

#include <algorithm>

#include "engine/run/block.h"

namespace warpsan::debuggee {
namespace {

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

void WriteLog::add(const engine::Warp& warp, const engine::AccessSite& site, const engine::Part& part) {
  using Shape = memory::AccessPattern::Shape;
  if (chunks_.empty() || chunks_.back().entries.size() == kChunkEntries) start_chunk(part.region->size);
  Chunk& chunk = chunks_.back();
  const memory::AccessPattern& pattern = part.pattern;
  const bool is_linear = pattern.shape == Shape::linear || pattern.shape == Shape::uniform;
  const uint32_t stride = pattern.shape == Shape::linear ? pattern.stride : 0;
  chunk.entries.push_back({__rdtsc(), part.offset, warp.block->position, part.lanes, site.access.index,
                           is_linear ? stride : static_cast<uint32_t>(chunk.patterns.size()),
                           static_cast<uint8_t>(warp.index), static_cast<uint8_t>(site.access.bytes()), is_linear});
  memory_ += sizeof(Entry);
  if (is_linear) return;
  chunk.patterns.push_back(pattern.offsets);
  memory_ += sizeof pattern.offsets;
}

void WriteLog::for_each(uint64_t begin, uint64_t end, const std::function<void(const Store&)>& visit) const {
  for (const Chunk& chunk : chunks_) {
    for (const Entry& entry : chunk.entries) {
      const uint64_t stride = entry.stride_or_pattern;
      if (entry.offset >= end || (entry.is_linear && entry.offset + stride * kWarpSize + entry.bytes <= begin))
        continue;
      for (const unsigned lane : EachLane{entry.lanes}) {
        const uint64_t offset = entry.offset + (entry.is_linear ? (lane - first_lane(entry.lanes)) * stride
                                                                : chunk.patterns[entry.stride_or_pattern][lane]);
        if (offset < end && offset + entry.bytes > begin)
          visit({entry.time, offset, entry.bytes, entry.access, entry.block, entry.warp * kWarpSize + lane});
      }
    }
  }
}

}  // namespace warpsan::debuggee
