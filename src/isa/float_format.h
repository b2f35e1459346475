// Any binary floating-point format, in any rounding mode, by integer arithmetic.
#pragma once

#include <cstdint>

#include "isa/numbers.h"
#include "ptx/type.h"

namespace warpsan::isa {

/// An integer or finite float, exactly: ±significand × 2^exponent.
struct ExactNumber {
  bool negative = false;
  uint64_t significand = 0;
  int exponent = 0;
};

struct FloatFormat {
  unsigned exponent_bits = 0;
  unsigned fraction_bits = 0;
  bool has_infinity = true;  ///< e4m3 has none, and only all ones is a NaN.

  /// Of a floating-point type, or of one element of a packed one. A tf32 is 19 bits, without its padding.
  static FloatFormat of(ptx::Type type);

  unsigned width() const { return 1 + exponent_bits + fraction_bits; }
  uint64_t sign_bit() const { return uint64_t{1} << (width() - 1); }
  uint64_t canonical_nan() const { return sign_bit() - 1; }
  uint64_t infinity() const { return low_bits<uint64_t>(exponent_bits) << fraction_bits; }
  uint64_t largest_finite() const { return (has_infinity ? infinity() : canonical_nan()) - 1; }
  int bias() const { return (1 << (exponent_bits - 1)) - 1; }

  /// Ignores bits above the format's width.
  double value_of(uint64_t bits) const;
  uint64_t round(ExactNumber number, Rounding rounding) const;
  /// A NaN gives the canonical one.
  uint64_t round(double value, Rounding rounding) const;
};

}  // namespace warpsan::isa
