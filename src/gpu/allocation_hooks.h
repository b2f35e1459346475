// The driver's calls that give the program memory, or take it away.
#pragma once

#include "gpu/call.h"

namespace warpsan::gpu {

Hooks allocation_hooks();

}  // namespace warpsan::gpu
