// PTX ISA, "Initializers".
#pragma once

#include <span>

#include "ptx/module.h"
#include "ptx/parse/lexer.h"

namespace warpsan::ptx {

/// Reads what follows the `=` into `variable`, and sets its size if that was left out.
/// `sizes` has the bytes of the whole variable, of one of its rows, and so on down to one scalar.
void parse_initializer(Lexer& lexer, std::span<const uint64_t> sizes, Variable& variable);

}  // namespace warpsan::ptx
