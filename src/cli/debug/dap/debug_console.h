// What the user types in an editor: expressions, and in its debug console also the debugger's commands.
#pragma once

#include "cli/debug/dap/control.h"

namespace warpsan::cli::debug::dap {

// Each answers the request of the like name.
Json evaluate(Control& control, const Json& arguments);
Json complete(Control& control, const Json& arguments, Positions positions);

}  // namespace warpsan::cli::debug::dap
