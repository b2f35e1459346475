#pragma once

#include <cstdint>

#include "findings/places.h"

namespace warpsan::debuggee {

/// By a copy, a memset or a library: `depth` slices of `height` rows of `width` bytes, in one allocation.
struct HostWrite {
  findings::Origin call;
  uint64_t offset = 0;
  uint64_t width = 0, height = 1, depth = 1;
  uint64_t pitch = 0, slice_pitch = 0;

  bool covers(uint64_t byte) const {
    if (byte < offset) return false;
    uint64_t rest = byte - offset;
    if (depth > 1 && slice_pitch != 0) {
      if (rest / slice_pitch >= depth) return false;
      rest %= slice_pitch;
    }
    return height > 1 && pitch != 0 ? rest / pitch < height && rest % pitch < width : rest < width;
  }
};

}  // namespace warpsan::debuggee
