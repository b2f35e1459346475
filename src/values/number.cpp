#include "values/number.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "values/printing.h"

namespace warpsan::values {
namespace {

using enum Operator;
using Signed = __int128_t;

Number integer(const TypeRef& type, Bits bits) { return {type, extended(bits, type->size * 8, type->is_signed)}; }

Bits saturated(double real, const SourceType& type) {
  const int magnitude_bits = static_cast<int>(type.size * 8) - (type.is_signed ? 1 : 0);
  const Bits largest = extended(~Bits{0}, magnitude_bits, false);
  const double limit = std::ldexp(1.0, magnitude_bits);
  if (std::isnan(real)) return 0;
  if (real >= limit) return largest;
  if (real >= 0) return static_cast<Bits>(real);
  if (!type.is_signed) return 0;
  return real <= -limit ? ~largest : static_cast<Bits>(static_cast<Signed>(real));
}

const TypeRef& promoted(const TypeRef& type) {
  if (float_format_of(*type)) return float_type(std::max<uint64_t>(type->size, 4));
  if (type->size < 4) return integer_type(4, true);
  // An enumeration is promoted to the first type that holds its values.
  const auto fits_int = [](const ptx::Enumerator& named) { return named.value == static_cast<int32_t>(named.value); };
  const bool is_int = type->kind == TypeKind::enumeration && std::ranges::all_of(type->enumerators, fits_int);
  return integer_type(type->size, type->is_signed || (is_int && type->size == 4));
}

[[noreturn]] void refuse(Operator op, const Number& operand) {
  throw Error(fmt::format("`{}` cannot be applied to `{}`.", spelling_of(op), type_name(*operand.type)));
}

template <typename T>
std::optional<bool> compared(Operator op, T left, T right) {
  switch (op) {
    case equal:
      return left == right;
    case unequal:
      return left != right;
    case less:
      return left < right;
    case at_most:
      return left <= right;
    case greater:
      return left > right;
    case at_least:
      return left >= right;
    default:
      return std::nullopt;
  }
}

Number on_floats(Operator op, const Number& left, const Number& right) {
  const double a = left.real(), b = right.real();
  if (const auto holds = compared(op, a, b)) return truth(*holds, false);
  // A double has enough bits that rounding its result again gives what float arithmetic would.
  if (op == plus || op == minus) return real_number(left.type, op == plus ? a + b : a - b);
  if (op == times || op == divide) return real_number(left.type, op == times ? a * b : a / b);
  refuse(op, left);
}

Bits divided(Operator op, const Number& left, const Number& right) {
  if (right.bits == 0) throw Error(right.is_undefined ? "The divisor is uninitialised." : "Division by zero.");
  const auto magnitude = [](const Number& number) { return number.is_negative_integer() ? -number.bits : number.bits; };
  const Bits result = op == divide ? magnitude(left) / magnitude(right) : magnitude(left) % magnitude(right);
  return left.is_negative_integer() != (op == divide && right.is_negative_integer()) ? -result : result;
}

Number on_integers(Operator op, const Number& left, const Number& right) {
  const Bits a = left.bits, b = right.bits;
  if (const auto holds =
          left.type->is_signed ? compared(op, static_cast<Signed>(a), static_cast<Signed>(b)) : compared(op, a, b))
    return truth(*holds, false);
  switch (op) {
    case plus:
      return integer(left.type, a + b);
    case minus:
      return integer(left.type, a - b);
    case times:
      return integer(left.type, a * b);
    case bit_and:
      return integer(left.type, a & b);
    case bit_or:
      return integer(left.type, a | b);
    case bit_xor:
      return integer(left.type, a ^ b);
    default:
      return integer(left.type, divided(op, left, right));
  }
}

Number shifted(Operator op, const Number& left, const Number& right) {
  if (left.is_float() || right.is_float()) refuse(op, left.is_float() ? left : right);
  const TypeRef& type = promoted(left.type);
  if (right.bits >= type->size * 8)
    throw Error(fmt::format("A value of type `{}` can be shifted by 0 to {} bits.", type->name, type->size * 8 - 1));
  if (op == shift_left) return integer(type, left.bits << right.bits);
  return integer(type, left.is_negative_integer() ? ~(~left.bits >> right.bits) : left.bits >> right.bits);
}

/// As in GNU C, a `void *` counts bytes.
uint64_t stride_of(const Number& pointer) { return std::max<uint64_t>(size_of(pointer.type->target), 1); }

Number on_pointers(Operator op, const Number& left, const Number& right) {
  if (left.is_float() || right.is_float()) refuse(op, left.is_float() ? left : right);
  if (const auto holds = compared<uint64_t>(op, left.bits, right.bits)) return truth(*holds, false);
  if (op == plus && !left.is_pointer()) return on_pointers(op, right, left);
  if ((op == plus || op == minus) && !right.is_pointer())
    return integer(left.type, left.bits + (op == plus ? right.bits : -right.bits) * stride_of(left));
  if (op != minus || !left.is_pointer()) refuse(op, left.is_pointer() ? left : right);
  if (stride_of(left) != stride_of(right)) throw Error("The pointers that are subtracted have different types.");
  const auto distance = static_cast<int64_t>(left.bits - right.bits);
  return integer(integer_type(8, true), distance / static_cast<int64_t>(stride_of(left)));
}

Number computed(Operator op, const Number& left, const Number& right) {
  if (left.is_pointer() || right.is_pointer()) return on_pointers(op, left, right);
  if (op == shift_left || op == shift_right) return shifted(op, left, right);
  const TypeRef& type = common_type(left.type, right.type);
  return (type->kind == TypeKind::floating ? on_floats : on_integers)(op, converted(left, type),
                                                                      converted(right, type));
}

}  // namespace

Bits bits_in(std::string_view bytes) {
  Bits bits = 0;
  bytes.copy(reinterpret_cast<char*>(&bits), sizeof bits);
  return bits;
}

std::string bytes_from(Bits bits, uint64_t size) {
  std::string bytes(size, '\0');
  std::memcpy(bytes.data(), &bits, std::min<uint64_t>(size, sizeof bits));
  return bytes;
}

Bits extended(Bits bits, uint64_t width, bool is_signed) {
  if (width == 0 || width >= sizeof bits * 8) return bits;
  const Bits sign = Bits{1} << (width - 1), low = bits & (2 * sign - 1);
  return is_signed ? (low ^ sign) - sign : low;
}

double Number::real() const {
  if (const auto format = float_format_of(*type)) return format->value_of(static_cast<uint64_t>(bits));
  return is_negative_integer() ? -static_cast<double>(-bits) : static_cast<double>(bits);
}

Number number_from(const TypeRef& type, const Bytes& bytes) {
  Number number = integer(type, bits_in(bytes.data));
  number.is_undefined = bits_in(bytes.undefined) != 0;
  return number;
}

Number truth(bool is_true, bool is_undefined) { return {bool_type(), is_true ? 1U : 0U, is_undefined}; }

Number real_number(const TypeRef& type, double real) {
  return {type, float_format_of(*type)->round(real, isa::Rounding::nearest_even)};
}

Value value_of(const Number& number) {
  const uint64_t size = number.type->size;
  return {number.type, {bytes_from(number.bits, size), number.is_undefined ? std::string(size, '\xff') : ""}};
}

Number converted(const Number& number, const TypeRef& type) {
  if (number.type == type) return number;
  Number result;
  if (type->kind == TypeKind::boolean) {
    result = {type, number.is_true() ? 1U : 0U};
  } else if (const auto format = float_format_of(*type); format && !number.is_float() && number.type->size <= 8) {
    // By way of a double, a long would be rounded twice.
    const bool is_negative = number.is_negative_integer();
    const isa::ExactNumber exact{is_negative, static_cast<uint64_t>(is_negative ? -number.bits : number.bits)};
    result = {type, format->round(exact, isa::Rounding::nearest_even)};
  } else if (format) {
    result = real_number(type, number.real());
  } else {
    result = integer(type, number.is_float() ? saturated(number.real(), *type) : number.bits);
  }
  result.is_undefined = number.is_undefined;
  return result;
}

const TypeRef& common_type(const TypeRef& left, const TypeRef& right) {
  const TypeRef &a = promoted(left), &b = promoted(right);
  if (a->kind != b->kind) return a->kind == TypeKind::floating ? a : b;
  if (a->size != b->size) return a->size > b->size ? a : b;
  return a->is_signed ? b : a;
}

Number apply_unary(Operator op, const Number& operand) {
  if (op == logical_not) return truth(!operand.is_true(), operand.is_undefined);
  if (operand.is_pointer() || (op == complement && operand.is_float())) refuse(op, operand);
  Number result = converted(operand, promoted(operand.type));
  if (op == minus && result.is_float()) {
    result.bits ^= float_format_of(*result.type)->sign_bit();
  } else if (op != plus) {
    result.bits = integer(result.type, op == minus ? -result.bits : ~result.bits).bits;
  }
  return result;
}

Number apply_binary(Operator op, const Number& left, const Number& right) {
  Number result = computed(op, left, right);
  result.is_undefined = left.is_undefined || right.is_undefined;
  return result;
}

}  // namespace warpsan::values
