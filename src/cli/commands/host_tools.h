// `warpsan gdb` and `warpsan valgrind`: the usual tools for host code, while warpsan runs and checks the kernels.
#pragma once

#include "cli/command_line.h"

namespace warpsan::cli {

int run_in_gdb(const CommandLine& line);
int run_in_valgrind(const CommandLine& line);

}  // namespace warpsan::cli
