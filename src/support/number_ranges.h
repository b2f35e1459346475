#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

#include "support/lane_mask.h"

namespace warpsan {

/// The bits of a mask: "lane 3", "lanes 0-15,31", "lanes 0,2,...,30".
inline std::string numbered(std::string_view noun, LaneMask mask) {
  std::string text = std::string(noun) + (count_lanes(mask) == 1 ? " " : "s ");
  if (count_lanes(mask) > 4) {
    const unsigned first = first_lane(mask), second = first_lane(mask & (mask - 1)), last = std::bit_width(mask) - 1;
    LaneMask evenly_spaced = 0;
    for (unsigned bit = first; bit <= last; bit += second - first) evenly_spaced |= lane_bit(bit);
    if (second > first + 1 && mask == evenly_spaced)
      return text + std::to_string(first) + ',' + std::to_string(second) + ",...," + std::to_string(last);
  }
  for (std::string_view comma; mask != 0; comma = ",") {
    const unsigned first = first_lane(mask), last = first + std::countr_one(mask >> first) - 1;
    text += std::string(comma) + std::to_string(first) + (last == first ? "" : "-" + std::to_string(last));
    mask &= ~LaneMask{1} << last;
  }
  return text;
}

}  // namespace warpsan
