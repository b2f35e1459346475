// `warpsan debug --dap`: the Debug Adapter Protocol, over standard input and output.
#pragma once

#include "cli/command_line.h"

namespace warpsan::cli::debug::dap {

/// Until the editor disconnects.
int serve(const CommandLine& line);

}  // namespace warpsan::cli::debug::dap
