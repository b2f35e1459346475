#pragma once

#include <cstdint>

namespace warpsan {

/// The shape of a grid or block, or a position in one.
struct Dim3 {
  uint32_t x = 0, y = 0, z = 0;

  constexpr uint64_t volume() const { return uint64_t{x} * y * z; }

  /// The position of the `index`th element of this shape, x varying fastest.
  constexpr Dim3 position_of(uint64_t index) const {
    return {static_cast<uint32_t>(index % x), static_cast<uint32_t>(index / x % y),
            static_cast<uint32_t>(index / x / y)};
  }

  constexpr bool operator==(const Dim3&) const = default;
  void serialize(auto& archive) { archive(x, y, z); }
};

}  // namespace warpsan
