// How Hopper sums products of floats narrower than f64. PTX leaves this open; docs/matrix.md has the rules.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <type_traits>

#include "isa/small_floats.h"
#include "matrix/factors.h"

namespace warpsan::matrix {

/// `Real` holds every product exactly.
template <class Real>
struct FloatFactors {
  using Bits = uint32_t;
  using Number = Real;

  static constexpr int32_t kLowestOfFloat = -126, kLowestOfHalf = -14, kLowestOfE4m3 = -6;

  static constexpr int32_t kOfZero = -1000, kOfSpecial = 2000;

  /// A subnormal has the `lowest` of its format.
  static int32_t exponent_of(float value, int32_t lowest) {
    const auto exponent = static_cast<int32_t>((std::bit_cast<uint32_t>(value) >> 23) & 0xFF) - 127;
    const int32_t of_finite = value == 0 ? kOfZero : isa::greater(exponent, lowest);
    return exponent == 128 ? kOfSpecial : of_finite;
  }

  static void decode(const Form& form, Element element, const Bits* bits, size_t count, Factors<Number>& to) {
    const auto decode_all = [&](auto widen, int32_t lowest) {
      for_each_factor(count, [&](size_t i) {
        const float value = widen(bits[i]);
        to.values[i] = value;
        to.exponents[i] = static_cast<int16_t>(exponent_of(value, lowest));
      });
    };
    if constexpr (std::is_same_v<Real, double>) {
      constexpr Bits kOfTf32 = 0xFFFFE000;
      const unsigned shift = element == Element::bf16 ? 16 : 0;
      decode_all([&](Bits x) { return std::bit_cast<float>((x << shift) & kOfTf32); }, kLowestOfFloat);
    } else if (element == Element::e4m3) {
      decode_all([](Bits x) { return isa::E4m3::widen(x); }, form.is_widened() ? kLowestOfHalf : kLowestOfE4m3);
    } else {
      const unsigned shift = element == Element::e5m2 ? 8 : 0;
      decode_all([&](Bits x) { return isa::F16::widen(x << shift); }, kLowestOfHalf);
    }
  }

  static void widen(Element element, const Patch<Bits>& bits, Patch<float>& values) {
    if (element == Element::f16) return for_each_sum([&](size_t i) { values[i] = isa::F16::widen(bits[i]); });
    for_each_sum([&](size_t i) { values[i] = std::bit_cast<float>(bits[i]); });
  }

  static void narrow(Element element, const Patch<float>& values, Patch<Bits>& bits) {
    if (element == Element::f16) return for_each_sum([&](size_t i) { bits[i] = isa::F16::narrow(values[i]); });
    for_each_sum([&](size_t i) { bits[i] = std::bit_cast<Bits>(isa::canonical(values[i])); });
  }
};

/// The tensor cores' own sum: the terms are cut to a fixed point below the largest exponent, and added exactly.
template <class Real>
struct FusedSum : FloatFactors<Real> {
  using Base = FloatFactors<Real>;

  /// One such sum, of the accumulator and the products from `first` to `end`.
  struct Step {
    size_t first = 0, end = 0;
    int32_t fraction_bits = 0;  ///< That the fixed point has.
    bool is_half = false;       ///< The result is an f16.
  };

  template <class T>
  static T power_of_two(int32_t exponent) {
    using Limits = std::numeric_limits<T>;
    return isa::from_lane<T>(static_cast<isa::Lane<T>>(exponent + Limits::max_exponent - 1) << (Limits::digits - 1));
  }

  /// In two steps, as the power may be out of range when the result is not.
  static float scaled(float value, int32_t exponent) {
    return value * power_of_two<float>(exponent >> 1) * power_of_two<float>(exponent - (exponent >> 1));
  }

  /// total × 2^unit, towards zero, but an infinity if it is too large. The total may have wrapped round, as far as its
  /// `part` takes it. A `sticky` of 1 makes an inexact result odd, so that it can be rounded again.
  static float truncated(uint32_t total, int32_t part, int32_t unit, int32_t fraction_bits, uint32_t sticky) {
    constexpr int32_t kSmallestUnit = -149;
    const auto rest = static_cast<int32_t>(total - part);
    const int32_t sign = ((rest & part) + ((rest ^ part) >> 1)) >> 31;
    const uint32_t magnitude = (total ^ sign) - sign;
    const int32_t top_bit = Base::exponent_of(static_cast<float>(static_cast<int32_t>(magnitude >> 8)), 0) + 8;
    const int32_t dropped = isa::greater(isa::greater(top_bit - fraction_bits, kSmallestUnit - unit), 0);
    uint32_t kept = magnitude >> dropped;
    kept |= kept << dropped != magnitude ? sticky : 0;
    return scaled(static_cast<float>(static_cast<int32_t>((kept ^ sign) - sign)), unit + dropped);
  }

  static void fuse(const Step& step, const Factors<Real>& a, const Factors<Real>& b, auto pairing, Patch<float>& sums) {
    const int32_t lowest = step.is_half ? Base::kLowestOfHalf : Base::kLowestOfFloat;
    const int32_t floor = step.is_half ? -21 : -133;
    Patch<int16_t> largest;  // A band of these is one vector.
    for_each_sum(
        [&](size_t i) { largest[i] = static_cast<int16_t>(isa::greater(Base::exponent_of(sums[i], lowest), floor)); });
    pairing.fold(step.first, step.end, largest, [&](int16_t most, size_t i, size_t j, size_t /*sum*/) {
      return isa::greater(most, static_cast<int16_t>(a.exponents[i] + b.exponents[j]));
    });

    // Where a float cannot hold the scale, all the products are zero.
    constexpr int32_t kLargestScale = std::numeric_limits<Real>::max_exponent - 1;
    // Infinities and NaNs have no fixed point. Only a patch that has some pays for keeping them from the cast.
    constexpr int32_t kAboveFinite = Base::kOfSpecial + Base::kOfZero;
    int32_t highest = 0;
    for_each_sum([&](size_t i) { highest = isa::greater<int32_t>(highest, largest[i]); });
    Patch<Real> scales;
    Patch<int32_t> of_sum, units;
    const auto add_terms = [&](auto whole) {
      for_each_sum([&](size_t i) {
        scales[i] = power_of_two<Real>(isa::lesser(step.fraction_bits - largest[i], kLargestScale));
        units[i] = of_sum[i] = whole(scaled(sums[i], step.fraction_bits - largest[i]));
      });
      pairing.fold(step.first, step.end, units, [&](uint32_t total, size_t i, size_t j, size_t sum) {
        return total + whole(a.values[i] * b.values[j] * scales[sum]);
      });
    };
    if (highest < kAboveFinite) {
      add_terms([](Real term) { return static_cast<int32_t>(term); });
    } else {
      add_terms([](Real term) { return static_cast<int32_t>(std::abs(term) < Real{0x1p31} ? term : 0); });
    }

    Patch<Real> plain;
    for_each_sum([&](size_t i) {
      plain[i] = sums[i];
      const int32_t unit = largest[i] - step.fraction_bits;
      sums[i] = truncated(units[i], of_sum[i], unit, isa::lesser(step.fraction_bits, 23), step.is_half ? 1 : 0);
    });
    if (step.is_half) for_each_sum([&](size_t i) { sums[i] = isa::F16::widen(isa::F16::narrow(sums[i])); });
    for_each_sum([&](size_t i) { sums[i] += 0.0F; });  // A zero is never negative.

    // Infinities and NaNs add up as they always do.
    if (highest < kAboveFinite) return;
    pairing.fold(step.first, step.end, plain,
                 [&](Real total, size_t i, size_t j, size_t /*sum*/) { return total + a.values[i] * b.values[j]; });
    for_each_sum([&](size_t i) { sums[i] = largest[i] >= kAboveFinite ? static_cast<float>(plain[i]) : sums[i]; });
  }

  static void add(const Form& form, const Factors<Real>& a, const Factors<Real>& b, auto pairing,
                  Patch<uint32_t>& bits) {
    const bool is_fp8 = bits_of(form.a) == 8;
    const bool adds_c_last = form.is_widened();
    const bool has_two_steps = form.is_widened() || (form.family == Family::wmma && form.a == Element::tf32);
    const size_t length = form.depth() / (has_two_steps ? 2 : 1);
    Step step{.fraction_bits = is_fp8 && !form.is_widened() ? 13 : 25,
              .is_half = form.c == Element::f16 && form.d == Element::f16};
    Patch<float> c, sums;
    Base::widen(form.c, bits, c);
    for_each_sum([&](size_t i) { sums[i] = adds_c_last ? 0 : c[i]; });
    for (; step.end < form.depth(); step.first = step.end) {
      step.end += length;
      fuse(step, a, b, pairing, sums);
    }
    if (adds_c_last) for_each_sum([&](size_t i) { sums[i] += c[i]; });
    Base::narrow(form.d, sums, bits);
  }
};

/// Hopper has no fourfold product, and works it out with ordinary floats.
struct FourfoldSum : FloatFactors<float> {
  static void add(const Form& form, const Factors<float>& a, const Factors<float>& b, auto pairing, Patch<Bits>& bits) {
    Patch<float> sums;
    widen(form.c, bits, sums);
    for_each_sum([&](size_t i) {
      const auto term = [&](size_t k) {
        return a.values[pairing.in_a(k, i % kBand)] * b.values[pairing.in_b(k, i % kBand, i / kBand)];
      };
      sums[i] = form.d == Element::f16 ? (sums[i] + (term(0) + term(1))) + (term(2) + term(3))
                                       : sums[i] + (0.0F + term(0) + term(1) + term(2) + term(3));
    });
    narrow(form.d, sums, bits);
  }
};

}  // namespace warpsan::matrix
