#include "ptx/parse/lexer.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "ptx/module.h"

namespace warpsan::ptx {
namespace {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_octal_digit(char c) { return c >= '0' && c <= '7'; }
constexpr bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

constexpr auto kNameCharacters = [] {
  std::array<bool, 256> table{};
  for (char c = 0; c <= 'z'; ++c) {
    table[static_cast<uint8_t>(c)] = is_digit(c) || c >= 'a' || (c >= 'A' && c <= 'Z') || c == '_' || c == '$';
  }
  return table;
}();

bool is_in_name(char c) { return kNameCharacters[static_cast<uint8_t>(c)]; }

const char* end_of_name(const char* p) {
  while (is_in_name(*p)) ++p;
  return p;
}

const char* end_of_dotted(const char* dot) {
  const char* p = end_of_name(dot + 1);
  while (p[0] == ':' && p[1] == ':') p = end_of_name(p + 2);
  return p;
}

const char* end_of_number(const char* p) {
  while (is_digit(*p)) ++p;
  if (*p == '.') ++p;
  while (is_digit(*p)) ++p;
  const bool has_signed_exponent = (p[0] == 'e' || p[0] == 'E') && (p[1] == '+' || p[1] == '-');
  return end_of_name(has_signed_exponent ? p + 2 : p);
}

size_t punctuation_length(const char* p) {
  const bool doubles = p[0] == '<' || p[0] == '>' || p[0] == '&' || p[0] == '|';
  const bool compares = p[0] == '<' || p[0] == '>' || p[0] == '=' || p[0] == '!';
  return (doubles && p[1] == p[0]) || (compares && p[1] == '=') ? 2 : 1;
}

uint32_t count_lines(const char* begin, const char* end) {
  // Blocks of a fixed size with a byte-wide sum are what GCC vectorises at -O2.
  constexpr int kBlock = 128;
  uint32_t lines = 0;
  for (; end - begin >= kBlock; begin += kBlock) {
    uint8_t in_block = 0;
    for (int i = 0; i < kBlock; ++i) in_block += begin[i] == '\n' ? 1 : 0;
    lines += in_block;
  }
  return lines + static_cast<uint32_t>(std::count(begin, end, '\n'));
}

/// Consumes what follows a backslash.
char take_escape(std::string_view& rest) {
  if (is_octal_digit(rest.front())) {
    int code = 0;
    for (int i = 0; i < 3 && !rest.empty() && is_octal_digit(rest.front()); ++i) {
      code = code * 8 + (rest.front() - '0');
      rest.remove_prefix(1);
    }
    return static_cast<char>(code);
  }
  constexpr std::string_view kLetters = "bfnrt";
  constexpr std::string_view kMeanings = "\b\f\n\r\t";
  const char letter = rest.front();
  rest.remove_prefix(1);
  const size_t known = kLetters.find(letter);
  return known == std::string_view::npos ? letter : kMeanings[known];
}

}  // namespace

Lexer::Lexer(Position start) : cursor_(start.at), line_(start.line) { advance(); }

Token Lexer::take() {
  const Token token = token_;
  advance();
  return token;
}

Token Lexer::expect(std::string_view text) {
  if (!at(text)) fail_expected(fmt::format("`{}`", text));
  return take();
}

std::string_view Lexer::expect(Token::Kind kind, std::string_view what) {
  if (!at(kind)) fail_expected(what);
  return take().text;
}

std::string Lexer::expect_string() {
  const std::string_view quoted = expect(Token::Kind::string, "a quoted string");
  std::string_view rest = quoted.substr(1, quoted.size() - 2);
  std::string text;
  while (!rest.empty()) {
    const char c = rest.front();
    rest.remove_prefix(1);
    text += c == '\\' ? take_escape(rest) : c;
  }
  return text;
}

void Lexer::skip_block() {
  if (!at("{")) fail_expected("`{`");
  for (size_t depth = 1; depth > 0;) {
    const char* next = cursor_ + std::strcspn(cursor_, "{}/\"");
    line_ += count_lines(cursor_, next);
    cursor_ = next;
    if (*next == '\0') fail("this `{` is never closed");
    if (*next == '"') {
      scan_string();
    } else if (!skip_comment()) {
      if (*next == '{') ++depth;
      if (*next == '}') --depth;
      ++cursor_;
    }
  }
  advance();
}

void Lexer::skip_statement() {
  while (!at(";") && !at(Token::Kind::end)) advance();
  expect(";");
}

void Lexer::fail(const std::string& message) const { throw ParseError(token_.line, message); }

void Lexer::fail_expected(std::string_view what) const {
  constexpr size_t kLongestQuote = 60;
  if (at(Token::Kind::end)) fail(fmt::format("expected {}, but the text ends", what));
  fail(fmt::format("expected {}, but found `{}`", what, token_.text.substr(0, kLongestQuote)));
}

void Lexer::advance() {
  skip_blanks();
  const char* start = cursor_;
  token_.line = line_;
  token_.kind = scan_token();
  token_.text = {start, cursor_};
}

void Lexer::skip_blanks() {
  do {
    for (; is_blank(*cursor_); ++cursor_) line_ += *cursor_ == '\n' ? 1 : 0;
  } while (*cursor_ == '/' && skip_comment());
}

bool Lexer::skip_comment() {
  if (cursor_[0] != '/') return false;
  if (cursor_[1] == '/') {
    cursor_ += std::strcspn(cursor_, "\n");
    return true;
  }
  if (cursor_[1] != '*') return false;
  const char* close = std::strstr(cursor_ + 2, "*/");
  if (close == nullptr) throw ParseError(line_, "this comment is never closed");
  line_ += count_lines(cursor_, close);
  cursor_ = close + 2;
  return true;
}

Token::Kind Lexer::scan_token() {
  const char first = *cursor_;
  if (first == '\0') return Token::Kind::end;
  if (is_digit(first)) {
    cursor_ = end_of_number(cursor_);
    return Token::Kind::number;
  }
  if (is_in_name(first) || (first == '%' && is_in_name(cursor_[1]))) {
    cursor_ = end_of_name(cursor_ + 1);
    return Token::Kind::word;
  }
  if (first == '.' && is_in_name(cursor_[1])) {
    cursor_ = end_of_dotted(cursor_);
    return Token::Kind::dotted;
  }
  if (first == '"') {
    scan_string();
    return Token::Kind::string;
  }
  if (first < '!' || first > '~') fail(fmt::format("unexpected byte {:#04x}", static_cast<uint8_t>(first)));
  cursor_ += punctuation_length(cursor_);
  return Token::Kind::punctuation;
}

void Lexer::scan_string() {
  for (++cursor_; *cursor_ != '"'; ++cursor_) {
    if (*cursor_ == '\\') ++cursor_;
    if (*cursor_ == '\0' || *cursor_ == '\n') throw ParseError(line_, "this string is never closed");
  }
  ++cursor_;
}

unsigned nested(const Lexer& lexer, unsigned depth) {
  if (depth >= kMaxNesting) lexer.fail(fmt::format("nested more than {} deep", kMaxNesting));
  return depth + 1;
}

}  // namespace warpsan::ptx
