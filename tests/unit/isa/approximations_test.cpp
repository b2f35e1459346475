// The errors allowed here are those in the PTX ISA's notes on each instruction.
#include "isa/approximations.h"

#include <gtest/gtest.h>

namespace warpsan::isa {
namespace {

/// The worst of `error` over a spread of the floats from `low` to `high`, which have the same sign.
double worst(float low, float high, auto error) {
  double found = 0;
  for (uint32_t bits = to_lane(low); bits <= to_lane(high); bits += 4099) {
    const double here = std::fabs(error(from_lane<float>(bits)));
    if (std::isnan(here)) return INFINITY;
    found = std::max(found, here);
  }
  return found;
}

TEST(Approximations, Ex2IsWithinTwoUnitsInTheLastPlace) {
  const auto error = [](float a) { return (ex2(a) - std::exp2(double{a})) / std::exp2(std::floor(double{a}) - 23); };
  EXPECT_LE(worst(0, 127.9F, error), 2);
  EXPECT_LE(worst(-0.0F, -126, error), 2);
}

TEST(Approximations, Lg2IsWithinItsBounds) {
  const auto error = [](float a) {
    const double exact = std::log2(double{a});
    return (lg2(a) - exact) / std::max(std::fabs(exact), 1.0);
  };
  EXPECT_LE(worst(0x1p-149F, 0x1p127F, error), 0x1p-22);
}

TEST(Approximations, SinAndCosAreWithinTheirBounds) {
  EXPECT_LE(worst(0, 315, [](float a) { return sin(a) - std::sin(double{a}); }), std::exp2(-20.5));
  EXPECT_LE(worst(-0.0F, -315, [](float a) { return cos(a) - std::cos(double{a}); }), std::exp2(-20.5));
  EXPECT_LE(worst(0, 0x1p127F, sin), 1);
}

TEST(Approximations, TanhIsWithinItsBound) {
  EXPECT_LE(worst(0x1p-149F, 0x1p127F, [](float a) { return tanh(a) / std::tanh(double{a}) - 1; }), 0x1p-11);
}

TEST(Approximations, PowersOfTwoAreExact) {
  for (int exponent = -149; exponent <= 127; ++exponent) {
    EXPECT_EQ(ex2(static_cast<float>(exponent)), std::ldexp(1.0F, exponent));
    EXPECT_EQ(lg2(std::ldexp(1.0F, exponent)), static_cast<float>(exponent));
  }
  EXPECT_EQ(cos(0), 1);
}

}  // namespace
}  // namespace warpsan::isa
