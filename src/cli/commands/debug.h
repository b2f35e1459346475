#pragma once

#include "cli/command_line.h"

namespace warpsan::cli {

/// `warpsan debug`
int debug_program(const CommandLine& line);

}  // namespace warpsan::cli
