#pragma once

#include "engine/run/warp.h"

namespace warpsan::engine {

/// Sets the shadows of a lane-wise instruction's results, before it runs. `tainted` has an undefined source.
void propagate_through(Warp& warp, const compile::Instruction& instruction, LaneMask tainted);

}  // namespace warpsan::engine
