// Splits PTX text into tokens (PTX ISA, "Syntax").
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace warpsan::ptx {

/// A place in a NUL-terminated text, from which reading can resume.
struct Position {
  const char* at = nullptr;
  uint32_t line = 1;
};

struct Token {
  enum class Kind : uint8_t {
    end,
    word,    ///< `ld`, `%r1`, `$L__BB0_1`, `_`
    dotted,  ///< `.global`, `.L2::128B`, `.2d`
    number,
    string,
    punctuation,
  };

  Kind kind = Kind::end;
  uint32_t line = 1;
  std::string_view text;  ///< As written, with any dot or quotes.
};

/// For the declarations of a module, and for each body.
constexpr uint64_t kMaxExpansion = 64 << 20;

/// Holds one token of look-ahead; copy it to look further. Throws ParseError.
class Lexer {
 public:
  explicit Lexer(Position start);

  const Token& peek() const { return token_; }
  bool at(Token::Kind kind) const { return token_.kind == kind; }
  bool at(std::string_view text) const { return token_.text == text; }
  Position position() const { return {token_.text.begin(), token_.line}; }

  Token take();
  bool accept(std::string_view text) {
    if (!at(text)) return false;
    advance();
    return true;
  }
  Token expect(std::string_view text);
  /// `what` names the token for the error message.
  std::string_view expect(Token::Kind kind, std::string_view what);
  /// A quoted string, with its escapes undone.
  std::string expect_string();

  /// Moves past the `{ ... }` that comes next, much faster than its tokens could be read.
  void skip_block();
  /// Moves past the next `;`.
  void skip_statement();

  /// Counts memory that the text asks for without spelling it out. False once that is too much.
  bool may_expand(uint64_t bytes) { return (expansion_ += bytes) <= kMaxExpansion; }

  [[noreturn]] void fail(const std::string& message) const;
  [[noreturn]] void fail_expected(std::string_view what) const;

 private:
  void advance();
  void skip_blanks();
  bool skip_comment();
  Token::Kind scan_token();
  void scan_string();

  const char* cursor_;
  uint32_t line_;
  Token token_;
  uint64_t expansion_ = 0;
};

/// How deeply braces, brackets and expressions may nest, which bounds the parser's recursion.
constexpr unsigned kMaxNesting = 100;

/// Returns `depth + 1`, or fails if that is too deep.
unsigned nested(const Lexer& lexer, unsigned depth);

}  // namespace warpsan::ptx
