// The two 16-bit floating-point formats, to and from float. These are the everyday conversions, written to vectorise;
// float_format.h has the general ones.
#pragma once

#include <cmath>
#include <cstdint>

#include "isa/numbers.h"

namespace warpsan::isa {

inline constexpr uint32_t kCanonicalHalfNan = 0x7fff;

/// In both formats `widen` reads the low 16 bits, and `narrow` rounds to nearest even.
struct F16 {
  static constexpr uint32_t kOne = 0x3c00;
  static constexpr float kSmallestNormal = 0x1p-14F;
  static constexpr uint32_t kRebias = (127 - 15) << 23;

  static float widen(uint32_t half) {
    const auto magnitude = static_cast<int32_t>(half & 0x7fff);
    const uint32_t normal = (magnitude << 13) + (magnitude >= 0x7c00 ? 2 * kRebias : kRebias);
    const uint32_t subnormal = to_lane(static_cast<float>(magnitude) * 0x1p-24F);
    return from_lane<float>((magnitude < 0x400 ? subnormal : normal) | (half & 0x8000) << 16);
  }

  static uint32_t narrow(float value) {
    const float magnitude = lesser(std::fabs(value), 0x1p16F);
    const uint32_t bits = to_lane(magnitude);
    const uint32_t normal = (bits - kRebias + 0xfff + ((bits >> 13) & 1)) >> 13;
    // Floats near one half are spaced as f16's subnormals are, so the addition does the rounding.
    const uint32_t subnormal = to_lane(magnitude + 0.5F) - to_lane(0.5F);
    const uint32_t half = (magnitude < kSmallestNormal ? subnormal : normal) | ((to_lane(value) >> 16) & 0x8000);
    return std::isnan(value) ? kCanonicalHalfNan : half;
  }
};

struct Bf16 {
  static constexpr uint32_t kOne = 0x3f80;
  static constexpr float kSmallestNormal = 0x1p-126F;

  static float widen(uint32_t half) { return from_lane<float>(half << 16); }

  static uint32_t narrow(float value) {
    const uint32_t bits = to_lane(value);
    return std::isnan(value) ? kCanonicalHalfNan : (bits + 0x7fff + ((bits >> 16) & 1)) >> 16;
  }
};

/// .ftz, for a value that is on its way from or to Format.
template <class Format>
float flushed_as(float value) {
  return std::fabs(value) < Format::kSmallestNormal ? std::copysign(0.0F, value) : value;
}

}  // namespace warpsan::isa
