// Plays events to the detector, in place of the engine.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "races/block.h"

namespace warpsan::races {

inline constexpr uint32_t kMemoryBytes = 2048;
inline constexpr unsigned kMeetings = 2;

struct Event {
  enum class Kind { access, barrier, sync_warp, fence, arrive, depart };

  Kind kind = Kind::access;
  unsigned block = 0, warp = 0;
  LaneMask lanes = 1;
  SiteIndex site = 0;
  bool shared = false;
  uint32_t address = 0, stride = 0;
  std::array<uint32_t, kWarpSize> offsets{};
  uint8_t value = 0;  ///< Lane `l` stores this plus `l * value_step` in each byte.
  uint8_t value_step = 0;
  Swapped swapped;
  Fence fence;
  unsigned meeting = 0;

  uint32_t address_of(unsigned lane) const {
    return address + (stride == Access::kIrregular ? offsets[lane] : (lane - first_lane(lanes)) * stride);
  }
};

class Rig {
 public:
  static constexpr uint64_t kGlobalBase = 0x7000'0000'0000;

  /// Block `b` belongs to worker `b % workers`.
  void start(const Kernel& kernel, unsigned blocks, unsigned workers = 1, uint64_t grid = 0) {
    static constexpr std::array<uint32_t, 1> kArrays{0};
    kernel_ = &kernel;
    live_ = blocks;
    detector_.start(kernel, {std::max<uint64_t>(blocks, grid), kMemoryBytes, kArrays, workers});
    while (blocks_.size() < blocks) blocks_.push_back(std::make_unique<Block>(detector_));
    meetings_.assign(blocks, {});
    for (unsigned block = 0; block < blocks; ++block) blocks_[block]->start(block, block % workers);
  }

  Block& block(unsigned index) { return *blocks_[index]; }

  void play(const Event& event) {
    Block& block = *blocks_[event.block];
    Meeting& meeting = meetings_[event.block][event.meeting];
    switch (event.kind) {
      case Event::Kind::access:
        return play_access(event, false);
      case Event::Kind::barrier:
        return block.barrier();
      case Event::Kind::sync_warp:
        return block.sync_warp(event.warp, event.lanes);
      case Event::Kind::fence:
        return block.fence(event.warp, event.lanes, event.fence);
      case Event::Kind::arrive:
        return block.arrive(meeting, event.warp, event.lanes);
      case Event::Kind::depart:
        return block.depart(meeting, event.warp, event.lanes);
    }
  }

  void play_access(const Event& event, bool asynchronous) {
    const Site& site = kernel_->sites[event.site];
    const uint32_t value_stride = std::max<uint32_t>(site.bytes, 4);
    std::array<std::byte, 16 * kWarpSize> values;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      std::fill_n(&values[lane * value_stride], value_stride, std::byte(event.value + lane * event.value_step));
    }
    const Access access{.site = &site,
                        .warp = event.warp,
                        .lanes = event.lanes,
                        .object = event.shared ? Access::kShared : kGlobalBase,
                        .address = event.address + (event.shared ? 0 : kGlobalBase),
                        .stride = event.stride,
                        .offsets = event.offsets.data(),
                        .values = values.data(),
                        .value_stride = value_stride,
                        .memory = &memory[event.address]};
    if (asynchronous) {
      block(event.block).copy_async(access);
    } else if (site.is_strong()) {
      if (block(event.block).begin_strong(access)) block(event.block).end_strong(access, event.swapped);
    } else {
      block(event.block).plain(access);
    }
  }

  Outcome finish() {
    for (unsigned block = 0; block < live_; ++block) blocks_[block]->finish();
    return detector_.finish();
  }

  std::array<std::byte, kMemoryBytes> memory{};

 private:
  Detector detector_;
  const Kernel* kernel_ = nullptr;
  unsigned live_ = 0;
  std::vector<std::unique_ptr<Block>> blocks_;
  std::vector<std::array<Meeting, kMeetings>> meetings_;
};

}  // namespace warpsan::races
