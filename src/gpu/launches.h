// Waits for each launch, so that a fault is put down to the one that caused it.
#pragma once

#include "gpu/call.h"

namespace warpsan::gpu {

Hooks launch_hooks();

/// A call has failed with a sticky error. If launches had outlasted warpsan's patience, it is theirs.
void blame_running_launch(int error);

/// At exit.
void finish_launches();

}  // namespace warpsan::gpu
