// The device heap's addresses are used again within a launch, and a block must not inherit the accesses made to an
// earlier one. So the race detector sees each block at an address of its own, above all that a process can have.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "memory/allocation.h"

namespace warpsan::engine {

/// Blocks whose sizes round up to the same power of two lie side by side, in the order of their ids.
struct HeapAddress {
  static constexpr uint64_t kBase = uint64_t{1} << 47;
  static constexpr unsigned kSizeShift = 41;
  static constexpr unsigned kLeastSizeBits = 10;

  static uint64_t of(const memory::Allocation& allocation) {
    if (allocation.object.kind != findings::ObjectKind::device_heap) return allocation.address;
    const uint64_t size_bits = std::max<uint64_t>(std::bit_width(allocation.size()), kLeastSizeBits);
    return kBase + (size_bits << kSizeShift) + (allocation.object.id << size_bits) % (uint64_t{1} << kSizeShift);
  }

  /// Where the allocation that holds `address` starts, given where the program sees it start.
  static uint64_t start_of(uint64_t address, uint64_t real_start) {
    if (address < kBase) return real_start;
    const uint64_t size_bits = (address - kBase) >> kSizeShift;
    return address >> size_bits << size_bits;
  }
};

}  // namespace warpsan::engine
