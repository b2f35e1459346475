#include "values/tokens.h"

#include <fmt/format.h>

#include <array>
#include <charconv>

#include "support/text.h"
#include "values/number.h"

namespace warpsan::values {
namespace {

constexpr std::array<std::string_view, 22> kLongPunctuation{
    "<<=", ">>=", "->", "::", "<<", ">>", "<=", ">=", "==", "!=", "&&",
    "||",  "+=",  "-=", "*=", "/=", "%=", "&=", "|=", "^=", "++", "--"};
constexpr std::string_view kPunctuation = "+-*/%&|^~!<>=?:()[].,@";

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

size_t length_of_word(std::string_view text) {
  return std::ranges::find_if_not(text, is_word_character) - text.begin();
}

size_t length_of_number(std::string_view text) {
  const std::string_view exponents = text.starts_with("0x") || text.starts_with("0X") ? "pP" : "eE";
  size_t end = 1;
  for (; end < text.size(); ++end) {
    const char next = text[end];
    const bool is_sign = (next == '+' || next == '-') && exponents.find(text[end - 1]) != std::string_view::npos;
    if (!is_word_character(next) && next != '.' && next != '\'' && !is_sign) break;
  }
  return end;
}

Token first_token(std::string_view text) {
  using enum Token::Kind;
  const char first = text[0];
  if (is_digit(first) || (first == '.' && text.size() > 1 && is_digit(text[1])))
    return {literal, text.substr(0, length_of_number(text))};
  if (is_word_character(first)) return {word, text.substr(0, length_of_word(text))};
  if (first == '$') {
    const size_t dollars = text.starts_with("$$") ? 2 : 1;
    return {dollar, text.substr(0, dollars + length_of_word(text.substr(dollars)))};
  }
  if (first == '\'') {
    const size_t close = text.find('\'', text.starts_with("'\\") ? 3 : 1);
    if (close == std::string_view::npos) throw Error("A character lacks its closing quote.");
    return {literal, text.substr(0, close + 1)};
  }
  for (const std::string_view known : kLongPunctuation) {
    if (text.starts_with(known)) return {punctuation, text.substr(0, known.size())};
  }
  if (kPunctuation.find(first) != std::string_view::npos) return {punctuation, text.substr(0, 1)};
  if (first == '"') throw Error("An expression cannot hold a string.");
  if (first > ' ' && first <= '~') throw Error(fmt::format("`{}` has no meaning in an expression.", first));
  throw Error(fmt::format("The byte {:#04x} has no meaning in an expression.", static_cast<unsigned char>(first)));
}

std::optional<unsigned> character_code(std::string_view inside) {
  constexpr std::string_view kEscapes = "abfnrtv\\'\"", kMeanings = "\a\b\f\n\r\t\v\\'\"";
  if (!inside.starts_with('\\')) return inside.size() == 1 ? std::optional<unsigned>(inside[0] & 0xff) : std::nullopt;
  if (inside.size() == 2 && kEscapes.find(inside[1]) != std::string_view::npos)
    return kMeanings[kEscapes.find(inside[1])];
  return inside.starts_with("\\x") ? whole_number(inside.substr(2), 16) : whole_number(inside.substr(1), 8);
}

template <typename Real>
std::optional<Number> real_literal(std::string_view text, bool is_hex) {
  Real real = 0;
  if (is_hex) text.remove_prefix(2);
  const auto format = is_hex ? std::chars_format::hex : std::chars_format::general;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), real, format);
  if (error != std::errc{} || end != text.end()) return std::nullopt;
  return real_number(float_type(sizeof real), real);
}

/// C++, "Integer literals": the first type that holds it.
std::optional<Number> integer_literal(std::string_view text) {
  const bool has_prefix = text.starts_with("0x") || text.starts_with("0b");
  int base = text.starts_with('0') ? 8 : 10;
  if (has_prefix) base = text[1] == 'x' ? 16 : 2;
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin() + (has_prefix ? 2 : 0), text.end(), number, base);
  const std::string_view suffix(end, text.end());
  constexpr std::array<std::string_view, 8> kSuffixes{"", "u", "l", "ul", "lu", "ll", "ull", "llu"};
  if (error != std::errc{} || std::ranges::count(kSuffixes, suffix) == 0) return std::nullopt;
  const bool is_unsigned = suffix.find('u') != std::string_view::npos;
  const bool is_long = suffix.find('l') != std::string_view::npos ||
                       number > (is_unsigned || base != 10 ? uint64_t{UINT32_MAX} : uint64_t{INT32_MAX});
  const bool is_signed = !is_unsigned && number <= (is_long ? uint64_t{INT64_MAX} : uint64_t{INT32_MAX});
  return Number{integer_type(is_long ? 8 : 4, is_signed), number};
}

std::optional<Number> number_literal(std::string text) {
  std::erase(text, '\'');
  const bool is_hex = text.starts_with("0x");
  if (text.find_first_of(is_hex ? "p" : ".e") == std::string::npos) return integer_literal(text);
  if (!text.ends_with('f')) return real_literal<double>(text, is_hex);
  text.pop_back();
  return real_literal<float>(text, is_hex);
}

}  // namespace

bool is_word_character(char letter) {
  return is_digit(letter) || letter == '_' || (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z');
}

std::vector<Token> tokenize(std::string_view text) {
  std::vector<Token> tokens;
  for (text = trimmed(text); !text.empty(); text = trimmed(text.substr(tokens.back().text.size())))
    tokens.push_back(first_token(text));
  tokens.emplace_back();
  return tokens;
}

Value literal_value(std::string_view text) {
  if (text.starts_with('\'')) {
    const std::optional<unsigned> code = character_code(text.substr(1, text.size() - 2));
    if (!code || *code > UINT8_MAX) throw Error("Between single quotes there must be one character.");
    return value_of({char_type(), *code});
  }
  const std::optional<Number> number = number_literal(lower_case(text));
  if (!number) throw Error(fmt::format("`{}` is malformed, or too large for a number.", text));
  return value_of(*number);
}

}  // namespace warpsan::values
