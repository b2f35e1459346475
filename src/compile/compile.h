#pragma once

#include "compile/code.h"
#include "compile/linker.h"

namespace warpsan::compile {

/// Throws ptx::ParseError. An instruction that cannot be run is no error until a thread reaches it.
Code compile(FunctionRef kernel, Linker& linker);

}  // namespace warpsan::compile
