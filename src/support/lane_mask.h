#pragma once

#include <bit>
#include <cstdint>

namespace warpsan {

inline constexpr unsigned kWarpSize = 32;

/// One bit for each lane of a warp.
using LaneMask = uint32_t;
inline constexpr LaneMask kAllLanes = ~LaneMask{0};

constexpr LaneMask lane_bit(unsigned lane) { return LaneMask{1} << lane; }
constexpr bool has_lane(LaneMask lanes, unsigned lane) { return ((lanes >> lane) & 1U) != 0; }
constexpr unsigned first_lane(LaneMask lanes) { return static_cast<unsigned>(std::countr_zero(lanes)); }
constexpr unsigned count_lanes(LaneMask lanes) { return static_cast<unsigned>(std::popcount(lanes)); }

/// The lanes of a mask in rising order: `for (unsigned lane : EachLane{mask})`.
struct EachLane {
  LaneMask rest;

  constexpr EachLane begin() const { return *this; }
  static constexpr EachLane end() { return {0}; }
  constexpr unsigned operator*() const { return first_lane(rest); }
  constexpr void operator++() { rest &= rest - 1; }
  constexpr bool operator==(const EachLane&) const = default;
};

}  // namespace warpsan
