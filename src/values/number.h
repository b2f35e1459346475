// Arithmetic as in C. Where C leaves it undefined, integers wrap, and a float saturates on its way to an integer.
#pragma once

#include <string>
#include <string_view>

#include "values/syntax.h"
#include "values/types.h"
#include "values/value.h"

namespace warpsan::values {

using Bits = __uint128_t;

/// Of the first 16 bytes.
Bits bits_in(std::string_view bytes);
std::string bytes_from(Bits bits, uint64_t size);
/// The low `width` bits, with their sign or zeros above them.
Bits extended(Bits bits, uint64_t width, bool is_signed);

struct Number {
  TypeRef type;   ///< A stripped, scalar one.
  Bits bits = 0;  ///< An integer's are extended.
  bool is_undefined = false;

  bool is_float() const { return float_format_of(*type).has_value(); }
  bool is_pointer() const { return type->kind == TypeKind::pointer; }
  bool is_negative_integer() const { return type->is_signed && static_cast<__int128_t>(bits) < 0; }
  bool is_true() const { return is_float() ? real() != 0 : bits != 0; }
  double real() const;
};

Number number_from(const TypeRef& type, const Bytes& bytes);
Number truth(bool is_true, bool is_undefined);
Number real_number(const TypeRef& type, double real);
Value value_of(const Number& number);

/// `type` is stripped and scalar.
Number converted(const Number& number, const TypeRef& type);
/// The usual arithmetic conversions.
const TypeRef& common_type(const TypeRef& left, const TypeRef& right);
/// For `+`, `-`, `~` and `!`.
Number apply_unary(Operator op, const Number& operand);
/// For arithmetic and comparisons, of pointers too.
Number apply_binary(Operator op, const Number& left, const Number& right);

}  // namespace warpsan::values
