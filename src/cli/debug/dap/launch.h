// The arguments of a `launch` request, which docs/editors.md lists.
#pragma once

#include "cli/command_line.h"
#include "cli/debug/dap/framing.h"

namespace warpsan::cli::debug::dap {

/// Takes on their folder, environment and input, and adds the rest to this process's own command line.
CommandLine prepare_launch(const CommandLine& own, const Json& arguments);

}  // namespace warpsan::cli::debug::dap
