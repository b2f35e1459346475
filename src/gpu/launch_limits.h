// What the driver says of a kernel's limits.
#pragma once

#include <optional>

#include "findings/evidence/host.h"
#include "gpu/work.h"

namespace warpsan::gpu {

/// How many of its blocks the GPU holds at once.
uint64_t resident_blocks(const KernelWork& work);

/// For a launch that has failed, the limit that it is over, if any.
std::optional<findings::BadLaunch> broken_limit(const KernelWork& work);

}  // namespace warpsan::gpu
