// Declarations of variables, parameters and registers (PTX ISA, "Variables").
#pragma once

#include <optional>
#include <vector>

#include "ptx/module.h"
#include "ptx/parse/lexer.h"

namespace warpsan::ptx {

/// What stands before the names in a declaration, as in `.shared .align 16 .v2 .f32`.
struct Specifiers {
  std::optional<Space> space;  ///< Nothing for `.reg`.
  Type type = Type::b8;
  uint32_t vector_width = 1;
  uint32_t alignment = 0;  ///< 0 if it is not stated.
  bool managed = false;
};

/// Reads `.visible`, `.extern` and the like, if one comes next.
Linkage parse_linkage(Lexer& lexer);
bool at_specifiers(const Lexer& lexer);
Specifiers parse_specifiers(Lexer& lexer);
/// Reads the `(...)` of an `.attribute`, and says whether `.managed` is in it.
bool parse_attributes(Lexer& lexer);

/// Reads `name[2][3] = {...}`. A register is described as if it were a `.param`.
Variable parse_declarator(Lexer& lexer, const Specifiers& specifiers);
/// Reads `a, b[4];`.
std::vector<Variable> parse_declarators(Lexer& lexer, const Specifiers& specifiers, Linkage linkage);

}  // namespace warpsan::ptx
