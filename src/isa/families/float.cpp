// PTX ISA, "Floating-Point Instructions", where the result is defined to the bit.
#include "isa/float_arithmetic.h"
#include "isa/form.h"
#include "isa/lanewise.h"

namespace warpsan::isa {
namespace {

float min_max_with_options(const MinMaxOptions& options, float a, float b) {
  return canonical(float_min_max_with(options, options.ftz ? flushed(a) : a, options.ftz ? flushed(b) : b));
}

template <auto kMeaning>
Handler in_rounding(Rounding rounding) {
  return rounding == Rounding::nearest_even ? vectorised<kMeaning>() : vectorised_with_rounding<kMeaning>();
}

/// add, sub, mul and fma may saturate; div, rcp and sqrt may not.
enum class Saturation : uint8_t { allowed, forbidden };

template <auto kSingle, auto kDouble, Saturation kSaturation>
Operation decode_rounded(Form& form) {
  using Single = Modified<kSingle>;
  const Type type = form.take_type({Type::f32, Type::f64});
  const Rounding rounding = form.take_rounding().value_or(Rounding::nearest_even);
  const auto choose = [&] {
    if (type == Type::f64) return in_rounding<kDouble>(rounding);
    const bool ftz = form.take("ftz");
    if constexpr (kSaturation == Saturation::allowed) {
      if (form.take("sat")) {
        return ftz ? vectorised_with_rounding<Single::ftz_sat>() : vectorised_with_rounding<Single::sat>();
      }
    }
    return ftz ? in_rounding<Single::ftz>(rounding) : in_rounding<Single::plain>(rounding);
  };
  return with_options(rounding, uniform(choose(), type, Single::kSourceCount));
}

template <auto kSingle, auto kDouble>
Operation decode_exact(Form& form) {
  if (!form.take("f64")) return on_f32<kSingle>(form);
  return uniform(vectorised<kDouble>(), Type::f64, Modified<kDouble>::kSourceCount);
}

template <bool kMax>
Operation decode_min_max(Form& form) {
  if (!form.take_one_of({"NaN", "xorsign"})) {
    return decode_exact<float_min_max<float, kMax>, float_min_max<double, kMax>>(form);
  }
  const Type type = form.take_type({Type::f32});
  return with_options(MinMaxOptions::take(form, true), uniform(lane_by_lane<min_max_with_options>(), type, 2));
}

constexpr auto kDecoders = std::to_array<Decoder>({
    {"add", decode_rounded<float_add<float>, float_add<double>, Saturation::allowed>},
    {"sub", decode_rounded<float_sub<float>, float_sub<double>, Saturation::allowed>},
    {"mul", decode_rounded<float_mul<float>, float_mul<double>, Saturation::allowed>},
    {"fma", decode_rounded<float_fma<float>, float_fma<double>, Saturation::allowed>},
    {"mad", decode_rounded<float_fma<float>, float_fma<double>, Saturation::allowed>},
    {"div", decode_rounded<float_div<float>, float_div<double>, Saturation::forbidden>},
    {"rcp", decode_rounded<float_rcp<float>, float_rcp<double>, Saturation::forbidden>},
    {"sqrt", decode_rounded<float_sqrt<float>, float_sqrt<double>, Saturation::forbidden>},
    {"abs", decode_exact<float_abs<float>, float_abs<double>>},
    {"neg", decode_exact<float_neg<float>, float_neg<double>>},
    {"min", decode_min_max<false>},
    {"max", decode_min_max<true>},
});

}  // namespace

Family float_family() { return kDecoders; }

}  // namespace warpsan::isa
