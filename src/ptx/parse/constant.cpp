#include "ptx/parse/constant.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <limits>
#include <optional>

namespace warpsan::ptx {
namespace {

using Kind = Constant::Kind;

constexpr uint64_t kWarpSize = 32;

Constant from_bool(bool value) { return {Kind::s64, value ? 1U : 0U}; }
Constant from_double(double value) { return {Kind::f64, std::bit_cast<uint64_t>(value)}; }

/// Nothing unless the whole of `digits` is a number that fits.
template <typename T, typename... Base>
std::optional<T> read_number(std::string_view digits, Base... base) {
  T value{};
  const auto [stop, error] = std::from_chars(digits.begin(), digits.end(), value, base...);
  if (error != std::errc() || stop != digits.end()) return std::nullopt;
  return value;
}

std::optional<Constant> read_integer(std::string_view digits, int base) {
  const bool has_suffix = digits.ends_with('U') || digits.ends_with('u');
  if (has_suffix) digits.remove_suffix(1);
  const auto value = read_number<uint64_t>(digits, base);
  if (!value) return std::nullopt;
  return Constant{has_suffix || static_cast<int64_t>(*value) < 0 ? Kind::u64 : Kind::s64, *value};
}

std::optional<Constant> read_float_bits(std::string_view digits, Kind kind) {
  const auto bits = read_number<uint64_t>(digits, 16);
  if (!bits || digits.size() != (kind == Kind::f32 ? 8 : 16)) return std::nullopt;
  return Constant{kind, *bits};
}

std::optional<Constant> read_literal(std::string_view text) {
  const bool leading_zero = text.size() > 1 && text[0] == '0';
  constexpr char kLowerCaseBit = 0x20;
  switch (leading_zero ? text[1] | kLowerCaseBit : 0) {
    case 'x':
      return read_integer(text.substr(2), 16);
    case 'b':
      return read_integer(text.substr(2), 2);
    case 'f':
      return read_float_bits(text.substr(2), Kind::f32);
    case 'd':
      return read_float_bits(text.substr(2), Kind::f64);
    default:
      break;
  }
  if (const auto integer = read_integer(text, leading_zero ? 8 : 10)) return integer;
  if (text.find_first_of(".eE") == std::string_view::npos) return std::nullopt;
  const auto real = read_number<double>(text);
  return real ? std::optional(from_double(*real)) : std::nullopt;
}

Constant parse_literal(Lexer& lexer) {
  if (lexer.accept("WARP_SZ")) return {Kind::s64, kWarpSize};
  // `.5` is lexed like the `.2d` of an opcode.
  const bool plausible = lexer.at(Token::Kind::number) || lexer.at(Token::Kind::dotted);
  const auto literal = plausible ? read_literal(lexer.peek().text) : std::nullopt;
  if (!literal) lexer.fail_expected("a number");
  lexer.take();
  return *literal;
}

/// Higher binds tighter; 0 if the token is no binary operator.
int precedence_of(const Token& token) {
  struct Operator {
    std::string_view text;
    int precedence;
  };
  static constexpr auto kOperators = std::to_array<Operator>({
      {"*", 10},
      {"/", 10},
      {"%", 10},
      {"+", 9},
      {"-", 9},
      {"<<", 8},
      {">>", 8},
      {"<", 7},
      {">", 7},
      {"<=", 7},
      {">=", 7},
      {"==", 6},
      {"!=", 6},
      {"&", 5},
      {"^", 4},
      {"|", 3},
      {"&&", 2},
      {"||", 1},
  });
  // The comma comes first because it ends nearly every value of a large table.
  if (token.text == "," || token.kind != Token::Kind::punctuation) return 0;
  const auto* found = std::ranges::find(kOperators, token.text, &Operator::text);
  return found == kOperators.end() ? 0 : found->precedence;
}

template <typename T>
std::optional<Constant> compare(std::string_view op, T a, T b) {
  if (op == "<") return from_bool(a < b);
  if (op == ">") return from_bool(a > b);
  if (op == "<=") return from_bool(a <= b);
  if (op == ">=") return from_bool(a >= b);
  if (op == "==") return from_bool(a == b);
  if (op == "!=") return from_bool(a != b);
  return std::nullopt;
}

std::optional<Constant> apply_to_floats(std::string_view op, double a, double b) {
  if (op == "+") return from_double(a + b);
  if (op == "-") return from_double(a - b);
  if (op == "*") return from_double(a * b);
  if (op == "/") return from_double(a / b);
  return compare(op, a, b);
}

Constant divide(Kind kind, uint64_t a, uint64_t b) {
  if (kind == Kind::u64) return {kind, a / b};
  const auto divisor = static_cast<int64_t>(b);
  return {kind, divisor == -1 ? 0 - a : static_cast<uint64_t>(static_cast<int64_t>(a) / divisor)};
}

Constant shift_right(Constant a, uint64_t count) {
  if (a.kind == Kind::u64) return {a.kind, count < 64 ? a.bits >> count : 0};
  return {a.kind, static_cast<uint64_t>(static_cast<int64_t>(a.bits) >> std::min<uint64_t>(count, 63))};
}

/// PTX ISA, "Integer Constant Expression Evaluation". Nothing for a division by zero.
std::optional<Constant> apply_to_integers(std::string_view op, Constant left, Constant right) {
  const Kind usual = left.kind == Kind::u64 || right.kind == Kind::u64 ? Kind::u64 : Kind::s64;
  const uint64_t a = left.bits;
  const uint64_t b = right.bits;
  if (op == "+") return Constant{usual, a + b};
  if (op == "-") return Constant{usual, a - b};
  if (op == "*") return Constant{usual, a * b};
  if (op == "/" && b != 0) return divide(usual, a, b);
  if (op == "%" && b != 0) return Constant{Kind::s64, a % b};
  if (op == "<<") return Constant{left.kind, b < 64 ? a << b : 0};
  if (op == ">>") return shift_right(left, b);
  if (op == "&") return Constant{usual, a & b};
  if (op == "|") return Constant{usual, a | b};
  if (op == "^") return Constant{usual, a ^ b};
  if (op == "&&") return from_bool(a != 0 && b != 0);
  if (op == "||") return from_bool(a != 0 || b != 0);
  return usual == Kind::u64 ? compare(op, a, b) : compare(op, static_cast<int64_t>(a), static_cast<int64_t>(b));
}

Constant negate(Constant value) {
  if (value.is_integer()) return {value.kind, 0 - value.bits};
  const unsigned sign_bit = value.kind == Kind::f32 ? 31 : 63;
  return {value.kind, value.bits ^ (uint64_t{1} << sign_bit)};
}

uint64_t integer_bits(const Lexer& lexer, Constant value) {
  if (!value.is_integer()) lexer.fail("expected an integer, but found a floating-point number");
  return value.bits;
}

Constant parse_conditional(Lexer& lexer, unsigned depth);

Constant parse_unary(Lexer& lexer, unsigned outer_depth) {
  if (!lexer.at(Token::Kind::punctuation)) return parse_literal(lexer);
  const unsigned depth = nested(lexer, outer_depth);
  if (lexer.accept("+")) return parse_unary(lexer, depth);
  if (lexer.accept("-")) return negate(parse_unary(lexer, depth));
  if (lexer.accept("!")) return from_bool(integer_bits(lexer, parse_unary(lexer, depth)) == 0);
  if (lexer.accept("~")) return {Kind::u64, ~integer_bits(lexer, parse_unary(lexer, depth))};
  if (!lexer.accept("(")) lexer.fail_expected("a value");
  if (lexer.at(".s64") || lexer.at(".u64")) {
    const Kind cast = lexer.take().text == ".s64" ? Kind::s64 : Kind::u64;
    lexer.expect(")");
    return {cast, integer_bits(lexer, parse_unary(lexer, depth))};
  }
  const Constant value = parse_conditional(lexer, depth);
  lexer.expect(")");
  return value;
}

/// Takes the operators that bind tighter than `floor`.
Constant parse_binary(Lexer& lexer, int floor, unsigned depth) {
  Constant left = parse_unary(lexer, depth);
  while (precedence_of(lexer.peek()) > floor) {
    const Token op = lexer.take();
    const Constant right = parse_binary(lexer, precedence_of(op), nested(lexer, depth));
    const auto result = left.is_integer() && right.is_integer()
                            ? apply_to_integers(op.text, left, right)
                            : apply_to_floats(op.text, left.as_double(), right.as_double());
    if (!result) lexer.fail(fmt::format("`{}` is not defined for these operands", op.text));
    left = *result;
  }
  return left;
}

Constant parse_conditional(Lexer& lexer, unsigned depth) {
  const Constant condition = parse_binary(lexer, 0, depth);
  if (!lexer.accept("?")) return condition;
  const Constant if_true = parse_conditional(lexer, nested(lexer, depth));
  lexer.expect(":");
  const Constant if_false = parse_conditional(lexer, nested(lexer, depth));
  return integer_bits(lexer, condition) != 0 ? if_true : if_false;
}

}  // namespace

double Constant::as_double() const {
  if (kind == Kind::s64) return static_cast<double>(static_cast<int64_t>(bits));
  if (kind == Kind::u64) return static_cast<double>(bits);
  if (kind == Kind::f32) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  return std::bit_cast<double>(bits);
}

Constant parse_constant(Lexer& lexer) { return parse_conditional(lexer, 0); }

int64_t parse_integer(Lexer& lexer) { return static_cast<int64_t>(integer_bits(lexer, parse_constant(lexer))); }

int64_t parse_offset(Lexer& lexer) { return lexer.at("+") || lexer.at("-") ? parse_integer(lexer) : 0; }

uint32_t parse_count(Lexer& lexer) {
  const uint64_t count = integer_bits(lexer, parse_literal(lexer));
  if (count > std::numeric_limits<uint32_t>::max()) lexer.fail(fmt::format("{} does not fit 32 bits", count));
  return static_cast<uint32_t>(count);
}

}  // namespace warpsan::ptx
