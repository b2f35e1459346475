#include "isa/families/conversion.h"
#include "isa/float_arithmetic.h"
#include "isa/halves.h"
#include "isa/lanewise.h"

namespace warpsan::isa {
namespace {

template <class To, class From>
To cvt(From a) {
  return static_cast<To>(a);
}

template <class T, Rounding kRounding>
T cvt_to_integral(T a) {
  return round_to_integral(a, kRounding);
}

template <class To, class From, Rounding kRounding>
To cvt_to_integer(From a) {
  // The cast truncates by itself.
  const From integral = kRounding == Rounding::toward_zero ? a : round_to_integral(a, kRounding);
  return integral_to_integer<To>(integral, sizeof(From) == 8);
}

template <class Format>
uint32_t cvt_to_pair(float high, float low) {
  return Format::narrow(high) << 16 | Format::narrow(low);
}

Handler for_rounding(Rounding rounding, auto choose) {
  switch (rounding) {
    case Rounding::down:
      return choose(std::integral_constant<Rounding, Rounding::down>{});
    case Rounding::up:
      return choose(std::integral_constant<Rounding, Rounding::up>{});
    case Rounding::toward_zero:
      return choose(std::integral_constant<Rounding, Rounding::toward_zero>{});
    default:
      return choose(std::integral_constant<Rounding, Rounding::nearest_even>{});
  }
}

Handler integer_to_integer(const Conversion& conversion) {
  return for_any_integer(conversion.to, [&]<class To>(To) {
    return for_any_integer(conversion.from, []<class From>(From) {
      // Forms share a handler where signedness has no effect.
      using Result = std::conditional_t<sizeof(To) >= 4, Lane<To>, To>;
      using Source = std::conditional_t<sizeof(From) >= sizeof(To), Lane<From>, From>;
      return vectorised<cvt<Result, Source>>();
    });
  });
}

Handler integer_to_float(const Conversion& conversion) {
  if (conversion.rounding != Rounding::nearest_even) return nullptr;
  return for_float(conversion.to, [&]<class To>(To) {
    return for_integer(conversion.from, []<class From>(From) { return vectorised<cvt<To, From>>(); });
  });
}

Handler float_to_integer(const Conversion& conversion) {
  const bool ftz_matters = conversion.rounding == Rounding::down || conversion.rounding == Rounding::up;
  if (conversion.ftz && ftz_matters) return nullptr;
  return for_float(conversion.from, [&]<class From>(From) {
    if (conversion.rounding == Rounding::toward_zero) {
      return for_integer(conversion.to,
                         []<class To>(To) { return vectorised<cvt_to_integer<To, From, Rounding::toward_zero>>(); });
    }
    return for_type<int32_t, uint32_t>(conversion.to, [&]<class To>(To) {
      return for_rounding(conversion.rounding,
                          []<class Mode>(Mode) { return vectorised<cvt_to_integer<To, From, Mode::value>>(); });
    });
  });
}

Handler float_to_integral(const Conversion& conversion) {
  if (conversion.to != conversion.from || conversion.sat) return nullptr;
  return for_rounding(conversion.rounding, [&]<class Mode>(Mode) -> Handler {
    using Single = Modified<cvt_to_integral<float, Mode::value>>;
    if (conversion.to == Type::f32) return conversion.ftz ? vectorised<Single::ftz>() : vectorised<Single::plain>();
    return conversion.to == Type::f64 ? vectorised<cvt_to_integral<double, Mode::value>>() : nullptr;
  });
}

Handler f32_to_f32(const Conversion& conversion) {
  using Same = Modified<cvt<float, float>>;
  if (conversion.sat) return conversion.ftz ? vectorised<Same::ftz_sat>() : vectorised<Same::sat>();
  return conversion.ftz ? vectorised<Same::ftz>() : nullptr;
}

Handler narrow_f32(Type to) {
  switch (to) {
    case Type::f16:
      return vectorised<F16::narrow>();
    case Type::bf16:
      return vectorised<Bf16::narrow>();
    case Type::f16x2:
      return vectorised<cvt_to_pair<F16>>();
    case Type::bf16x2:
      return vectorised<cvt_to_pair<Bf16>>();
    default:
      return nullptr;
  }
}

Handler float_to_float(const Conversion& conversion) {
  const auto is = [&](Type to, Type from) { return conversion.to == to && conversion.from == from; };
  if (conversion.to_integral) return float_to_integral(conversion);
  if (is(Type::f32, Type::f32)) return f32_to_f32(conversion);
  if (conversion.sat || conversion.rounding != Rounding::nearest_even) return nullptr;
  if (is(Type::f64, Type::f32)) {
    return conversion.ftz ? vectorised<Modified<cvt<double, float>>::ftz>() : vectorised<cvt<double, float>>();
  }
  if (conversion.ftz) return nullptr;
  if (is(Type::f32, Type::f64)) return vectorised<cvt<float, double>>();
  if (is(Type::f32, Type::f16)) return vectorised<Modified<F16::widen>::plain>();
  if (is(Type::f32, Type::bf16)) return vectorised<Bf16::widen>();
  return conversion.from == Type::f32 ? narrow_f32(conversion.to) : nullptr;
}

}  // namespace

Handler quick_conversion(const Conversion& conversion) {
  if (conversion.relu || conversion.satfinite) return nullptr;
  if (ptx::is_float(conversion.from)) {
    return ptx::is_float(conversion.to) ? float_to_float(conversion) : float_to_integer(conversion);
  }
  if (conversion.sat) return nullptr;
  return ptx::is_float(conversion.to) ? integer_to_float(conversion) : integer_to_integer(conversion);
}

}  // namespace warpsan::isa
