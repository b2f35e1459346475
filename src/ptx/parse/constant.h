// Literals and constant expressions (PTX ISA, "Constants").
#pragma once

#include <cstdint>

#include "ptx/parse/lexer.h"

namespace warpsan::ptx {

struct Constant {
  enum class Kind : uint8_t { s64, u64, f32, f64 };

  Kind kind = Kind::s64;
  uint64_t bits = 0;

  bool is_integer() const { return kind == Kind::s64 || kind == Kind::u64; }
  double as_double() const;
};

/// Reads and folds an expression.
Constant parse_constant(Lexer& lexer);
/// Reads and folds an expression that must give an integer.
int64_t parse_integer(Lexer& lexer);
/// Reads the `+8` or `-8` that may follow a name; 0 if there is none.
int64_t parse_offset(Lexer& lexer);
/// Reads one integer literal, which must fit 32 bits.
uint32_t parse_count(Lexer& lexer);

}  // namespace warpsan::ptx
