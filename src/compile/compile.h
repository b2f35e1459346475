#pragma once

#include "compile/code.h"
#include "compile/linker.h"

namespace warpsan::compile {

/// Throws ptx::ParseError. An instruction that cannot be run is no error until a thread reaches it.
Code compile(FunctionRef kernel, Linker& linker);

/// The same kernel for the debugger. Its sites, objects and accesses have the numbers that they have in `plain`.
Code compile_with_notes(const Code& plain, Linker& linker);

}  // namespace warpsan::compile
