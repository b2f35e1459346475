// PTX ISA, "Instruction Operands".
#pragma once

#include "ptx/module.h"
#include "ptx/parse/lexer.h"
#include "ptx/parse/outline.h"
#include "ptx/parse/scopes.h"

namespace warpsan::ptx {

/// A name that is no register or variable of the function comes back as a `symbol`, with its scope in `index`,
/// to await `resolve_symbols`.
Operand parse_operand(Lexer& lexer, Scopes& scopes);
/// As `parse_operand`, but parentheses hold a list.
Operand parse_call_operand(Lexer& lexer, Scopes& scopes);

/// Once every label is known, tells labels, special registers and the module's names apart.
void resolve_symbols(Instruction& instruction, const Scopes& scopes, const Outline& outline);

}  // namespace warpsan::ptx
