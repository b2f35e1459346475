#include "isa/float_format.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace warpsan::isa {
namespace {

constexpr FloatFormat kDouble{11, 52};

ExactNumber unpack(const FloatFormat& format, uint64_t bits) {
  const auto biased_exponent = static_cast<int>((bits & format.infinity()) >> format.fraction_bits);
  const uint64_t hidden_bit = biased_exponent == 0 ? 0 : uint64_t{1} << format.fraction_bits;
  return {.negative = (bits & format.sign_bit()) != 0,
          .significand = hidden_bit | (bits & low_bits<uint64_t>(format.fraction_bits)),
          .exponent = std::max(biased_exponent, 1) - format.bias() - static_cast<int>(format.fraction_bits)};
}

bool truncates(Rounding rounding, bool negative) {
  return rounding == Rounding::toward_zero || rounding == (negative ? Rounding::up : Rounding::down);
}

/// The number's magnitude in units of 2^exponent.
uint64_t count_units(ExactNumber number, int exponent, Rounding rounding) {
  const int dropped_bits = exponent - number.exponent;
  if (dropped_bits <= 0) return number.significand << -dropped_bits;
  const int shift = std::min(dropped_bits, 66);  // Beyond this, all that matters is that something was dropped.
  const auto significand = static_cast<__uint128_t>(number.significand);
  const __uint128_t unit = __uint128_t{1} << shift;
  __uint128_t bias = truncates(rounding, number.negative) ? 0 : unit - 1;
  if (rounding == Rounding::nearest_even) bias = unit / 2 - 1 + ((significand >> shift) & 1);
  return static_cast<uint64_t>((significand + bias) >> shift);
}

}  // namespace

FloatFormat FloatFormat::of(ptx::Type type) {
  switch (type) {
    case ptx::Type::e4m3x2:
      return {4, 3, false};
    case ptx::Type::e5m2x2:
      return {5, 2};
    case ptx::Type::f16:
    case ptx::Type::f16x2:
      return {5, 10};
    case ptx::Type::bf16:
    case ptx::Type::bf16x2:
      return {8, 7};
    case ptx::Type::tf32:
      return {8, 10};
    case ptx::Type::f32:
      return {8, 23};
    default:
      return kDouble;
  }
}

double FloatFormat::value_of(uint64_t bits) const {
  const ExactNumber number = unpack(*this, bits);
  const uint64_t magnitude = bits & (sign_bit() - 1);
  double value = std::numeric_limits<double>::quiet_NaN();
  if (magnitude <= largest_finite()) {
    value = std::ldexp(static_cast<double>(number.significand), number.exponent);
  } else if (magnitude == infinity()) {
    value = std::numeric_limits<double>::infinity();
  }
  return number.negative ? -value : value;
}

uint64_t FloatFormat::round(ExactNumber number, Rounding rounding) const {
  const uint64_t sign = number.negative ? sign_bit() : 0;
  if (number.significand == 0) return sign;
  const int top_bit = number.exponent + static_cast<int>(std::bit_width(number.significand)) - 1;
  const int exponent = std::max(top_bit, 1 - bias());
  const uint64_t units = count_units(number, exponent - static_cast<int>(fraction_bits), rounding);
  // The leading one of `units` adds one to the exponent field, and a carry out of it adds another.
  const uint64_t magnitude = (static_cast<uint64_t>(exponent + bias() - 1) << fraction_bits) + units;
  if (magnitude <= largest_finite()) return sign | magnitude;
  return sign | (truncates(rounding, number.negative) || !has_infinity ? largest_finite() : infinity());
}

uint64_t FloatFormat::round(double value, Rounding rounding) const {
  if (std::isnan(value)) return canonical_nan();
  if (std::isinf(value)) return (value < 0 ? sign_bit() : 0) | (has_infinity ? infinity() : largest_finite());
  return round(unpack(kDouble, to_lane(value)), rounding);
}

}  // namespace warpsan::isa
