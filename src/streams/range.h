#pragma once

#include <algorithm>
#include <cstdint>

#include "support/page.h"

namespace warpsan::streams {

/// From `begin` up to `end`.
struct Range {
  uint64_t begin = 0, end = 0;

  bool empty() const { return begin >= end; }
  uint64_t size() const { return end - begin; }
  Range within(Range other) const { return {std::max(begin, other.begin), std::min(end, other.end)}; }
  /// The least range that holds both.
  Range hull(Range other) const {
    if (empty() || other.empty()) return empty() ? other : *this;
    return {std::min(begin, other.begin), std::max(end, other.end)};
  }
  bool adjoins(Range other) const { return other.begin <= end && other.end >= begin; }
  /// The numbers of the units that it touches.
  Range in_units(uint64_t unit) const { return {begin / unit, (end + unit - 1) / unit}; }
  bool operator==(const Range&) const = default;
};

}  // namespace warpsan::streams
