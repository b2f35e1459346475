// A comparison operator, as the set of outcomes that make it true.
#pragma once

#include <cstdint>

namespace warpsan::isa {

using Relations = uint8_t;

inline constexpr Relations kLess = 1;
inline constexpr Relations kEqual = 2;
inline constexpr Relations kGreater = 4;
inline constexpr Relations kUnordered = 8;

template <class T>
bool holds(uint32_t relations, T a, T b) {
  const uint32_t ordered = (a < b ? kLess : 0) | (a == b ? kEqual : 0) | (a > b ? kGreater : 0);
  return (relations & (ordered == 0 ? kUnordered : ordered)) != 0;
}

}  // namespace warpsan::isa
