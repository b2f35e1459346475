// Hand-written PTX may pass registers and constants to and from functions (PTX ISA, "Function Declarations and
// Definitions"). Rewriting that to use `.param` leaves later stages with one calling convention.
#pragma once

#include <span>

#include "ptx/module.h"
#include "ptx/parse/outline.h"

namespace warpsan::ptx {

/// A `.reg` parameter or result of the function itself.
struct RegisterBinding {
  Operand memory;     ///< A `parameter` or `result`.
  Operand registers;  ///< A `reg`, or a `vector` of them.
};

/// Adds ld.param and st.param at the entry, at each return and around each call, where they are needed.
void pass_registers_in_memory(Body& body, std::span<const RegisterBinding> bindings, const Outline& outline);

}  // namespace warpsan::ptx
