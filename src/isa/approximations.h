// ex2, lg2, sin, cos and tanh in f32, within the errors that PTX allows its .approx instructions. They are truncated
// Taylor series with no branch, table or call, so they vectorise and give the same bits on every CPU.
#pragma once

#include <array>
#include <cmath>
#include <numbers>

#include "isa/numbers.h"

namespace warpsan::isa {
namespace detail {

/// Coefficients come lowest power first.
template <size_t kCount>
float polynomial(float x, const std::array<float, kCount>& coefficients) {
  float sum = coefficients.back();
#pragma GCC unroll 8
  for (size_t power = kCount - 1; power > 0; --power) sum = std::fma(sum, x, coefficients[power - 1]);
  return sum;
}

/// The coefficients first, first × ratio(1), first × ratio(1) × ratio(2), and so on.
template <size_t kCount>
consteval std::array<float, kCount> series(double first, auto ratio) {
  std::array<float, kCount> coefficients{};
  for (size_t n = 0; n < kCount; ++n) {
    coefficients[n] = static_cast<float>(first);
    first *= ratio(static_cast<double>(n + 1));
  }
  return coefficients;
}

inline constexpr double kTurn = 2 * std::numbers::pi;

/// The angle as a fraction of a turn, from -1/2 to 1/2.
inline float in_turns(float radians) {
  constexpr auto kHigh = static_cast<float>(1 / kTurn);
  constexpr auto kLow = static_cast<float>(1 / kTurn - kHigh);
  const float turns = std::fma(radians, kLow, std::fma(radians, kHigh, -std::nearbyint(radians * kHigh)));
  return turns - std::nearbyint(turns);
}

/// For -1/4 to 1/4 of a turn.
inline float sine_of_turns(float turns) {
  constexpr auto kSeries = series<7>(kTurn, [](double n) { return -kTurn * kTurn / (2 * n * (2 * n + 1)); });
  const float sine = turns * polynomial(turns * turns, kSeries);
  return std::fabs(sine) >= 0x1.fffffep-1F ? std::copysign(1.0F, sine) : sine;  // Never above 1, and cos(0) is exact.
}

}  // namespace detail

/// Gives 0 in place of a subnormal.
inline float ex2_ftz(float a) {
  constexpr auto kSeries = detail::series<8>(1, [](double n) { return std::numbers::ln2 / n; });
  constexpr float kRounder = 0x1.8p23F;  // Adding this leaves the nearest integer in the low bits.
  const float bounded = clamped(a, -126.0F, 128.0F);
  const float shifted = bounded + kRounder;
  const float near_one = detail::polynomial(bounded - (shifted - kRounder), kSeries);
  const auto scaled = from_lane<float>(to_lane(near_one) + (to_lane(shifted) << 23));
  return a >= -126 ? scaled : greater(0.0F, a);  // The last passes a NaN on.
}

inline float ex2(float a) {
  const bool is_tiny = a < -126;
  return ex2_ftz(a + (is_tiny ? 64.0F : 0.0F)) * (is_tiny ? 0x1p-64F : 1.0F);
}

inline float lg2(float a) {
  constexpr auto kSeries = detail::series<5>(2 / std::numbers::ln2, [](double n) { return (2 * n - 1) / (2 * n + 1); });
  const bool is_tiny = a < std::numeric_limits<float>::min();
  const uint32_t bits = to_lane(a * (is_tiny ? 0x1p24F : 1.0F));
  // a = m × 2^exponent with m near 1, and ln(m) = 2 atanh((m - 1) / (m + 1)).
  const int32_t exponent = static_cast<int32_t>(bits - to_lane(std::numbers::sqrt2_v<float> / 2)) >> 23;
  const auto m = from_lane<float>(bits - (exponent << 23));
  const float ratio = (m - 1) / (m + 1);
  const auto whole = static_cast<float>(exponent - (is_tiny ? 24 : 0));
  const float ordinary = std::fma(ratio, detail::polynomial(ratio * ratio, kSeries), whole);
  const float of_positive = a == INFINITY ? a : ordinary;
  const float of_others = a == 0 ? -INFINITY : NAN;
  return a > 0 ? of_positive : of_others;
}

/// As on a GPU, a subnormal result is flushed.
inline float sin(float a) {
  const float turns = detail::in_turns(std::fabs(a));
  const float folded = std::fabs(turns) > 0.25F ? std::copysign(0.5F, turns) - turns : turns;
  return detail::sine_of_turns(flushed(folded)) * std::copysign(1.0F, a);
}

inline float cos(float a) { return detail::sine_of_turns(0.25F - std::fabs(detail::in_turns(a))); }

inline float tanh(float a) {
  constexpr std::array<float, 4> kSeries = {1, -1.0F / 3, 2.0F / 15, -17.0F / 315};
  const float near_zero = a * detail::polynomial(a * a, kSeries);
  const float elsewhere = 1 - 2 / (ex2_ftz(std::fabs(a) * 2 * std::numbers::log2e_v<float>) + 1);
  return std::fabs(a) < 0.25F ? near_zero : std::copysign(elsewhere, a);
}

}  // namespace warpsan::isa
