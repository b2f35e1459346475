// The .approx and .full instructions on f32 and f64. They keep to the documented error, not to a GPU's last bit.
#include "isa/approximations.h"
#include "isa/float_arithmetic.h"
#include "isa/form.h"
#include "isa/lanewise.h"

namespace warpsan::isa {
namespace {

float lg2_ftz(float a) { return canonical(lg2(flushed(a))); }

template <class T>
T rsqrt(T a) {
  return 1 / std::sqrt(a);
}

/// Works as a × (1/b), where a subnormal reciprocal is flushed.
float div_approx(float a, float b) { return a / (std::fabs(b) > 0x1p126F ? b * INFINITY : b); }

/// rcp.approx.ftz.f64 and rsqrt.approx.ftz.f64 read and write only the upper word.
template <double (*kMeaning)(double)>
uint64_t on_upper_word(uint64_t a) {
  constexpr uint64_t kUpperWord = ~low_bits<uint64_t>(32);
  const double result = flushed(kMeaning(flushed(from_lane<double>(a & kUpperWord))));
  return std::isnan(result) ? uint64_t{kCanonicalNan} << 32 : to_lane(result) & kUpperWord;
}

template <auto kMeaning, auto kWithFtz = Modified<kMeaning>::ftz>
Operation decode_approximate(Form& form) {
  form.require_one_of({"approx"});
  return on_f32<kMeaning, kWithFtz>(form);
}

Operation decode_div(Form& form) {
  if (form.take("full")) return on_f32<float_div<float>, product_ftz<float_div<float>>>(form);
  return decode_approximate<div_approx, product_ftz<div_approx>>(form);
}

template <auto kMeaning>
Operation decode_upper_word(Form& form) {
  form.require_one_of({"approx"});
  form.require_one_of({"ftz"});
  return uniform(vectorised<on_upper_word<kMeaning>>(), form.take_type({Type::f64}), 1);
}

Operation decode_rsqrt_f64(Form& form) {
  form.require_one_of({"approx"});
  return uniform(vectorised<rsqrt<double>>(), form.take_type({Type::f64}), 1);
}

constexpr auto kDecoders = std::to_array<Decoder>({
    {"div", decode_div},
    {"rcp", decode_approximate<float_rcp<float>>},
    {"rcp", decode_upper_word<float_rcp<double>>},
    {"sqrt", decode_approximate<float_sqrt<float>>},
    {"rsqrt", decode_approximate<rsqrt<float>>},
    {"rsqrt", decode_upper_word<rsqrt<double>>},
    {"rsqrt", decode_rsqrt_f64},
    {"ex2", decode_approximate<ex2, Modified<ex2_ftz>::plain>},
    {"lg2", decode_approximate<lg2, lg2_ftz>},
    {"sin", decode_approximate<sin, Modified<sin>::plain>},
    {"cos", decode_approximate<cos, Modified<cos>::plain>},
    {"tanh", decode_approximate<tanh>},
});

}  // namespace

Family approximate_family() { return kDecoders; }

}  // namespace warpsan::isa
