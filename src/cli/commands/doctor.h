#pragma once

#include "cli/command_line.h"

namespace warpsan::cli {

/// `warpsan doctor`
int doctor(const CommandLine& line);

}  // namespace warpsan::cli
