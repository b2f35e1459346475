#pragma once

#include "cli/command_line.h"

namespace warpsan::cli {

/// `warpsan gpu`
int run_on_gpu(const CommandLine& line);

}  // namespace warpsan::cli
