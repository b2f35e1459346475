#pragma once

#include <array>
#include <cstdint>

#include "support/lane_mask.h"

namespace warpsan::memory {

/// The addresses of a warp's active lanes, classified once and then shared by every access through the same register.
/// Lane `l` is at `lowest + offsets[l]`. The offsets of inactive lanes are at most `span`, and otherwise meaningless.
struct AccessPattern {
  enum class Shape : uint8_t {
    uniform,  ///< One address.
    linear,   ///< offsets[l] == (l - first active lane) * stride, with a stride above 0.
    rows,     ///< All 32 lanes are active, and each group of kRowLanes is linear with `stride`, which may be 0.
    scattered,
    far_apart,  ///< More than kMaxSpan apart: such lanes are taken one by one, as uniform patterns.
  };
  static constexpr unsigned kRowLanes = 8;
  static constexpr uint32_t kMaxSpan = 1U << 31;

  alignas(64) std::array<uint32_t, kWarpSize> offsets;
  uint64_t lowest;
  uint32_t span;  ///< The highest offset.
  /// Not next to `shape`, or GCC tests the two with one wide load, which has to wait for both stores.
  uint32_t stride;
  uint32_t offset_bits;  ///< The offsets of the active lanes, or-ed together.
  Shape shape;
};

}  // namespace warpsan::memory
