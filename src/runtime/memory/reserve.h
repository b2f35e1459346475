#pragma once

#include <algorithm>
#include <cstdint>

#include "support/align.h"

namespace warpsan::runtime {

/// What a pool, or a device for its graphs, would have in use and set aside. Only the counts are kept.
struct Reserve {
  static constexpr uint64_t kUnit = 32 << 20;  // Observed.

  void take(uint64_t bytes) {
    used += bytes;
    reserved = std::max(reserved, align_up(used, kUnit));
    most_used = std::max(most_used, used);
    most_reserved = std::max(most_reserved, reserved);
  }
  void trim(uint64_t bytes_to_keep) { reserved = align_up(std::clamp(bytes_to_keep, used, reserved), kUnit); }

  uint64_t used = 0, most_used = 0, reserved = 0, most_reserved = 0;
};

}  // namespace warpsan::runtime
