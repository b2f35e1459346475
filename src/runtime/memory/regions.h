// Checks the memory that a copy or memset names. The rules are those observed on an H100, with two additions that a
// GPU lets pass: host buffers that are too short, and device memory where the direction says host.
#pragma once

#include "runtime/work.h"

namespace warpsan::runtime {

/// Fills in each region's `allocation` and `room`, or fails the call. The extent is not empty.
Copy check_copy(Call& call, Copy copy, cudaMemcpyKind kind);
/// By where the two sides are. Managed memory counts as the device's.
cudaMemcpyKind direction_of(const Copy& copy);
/// For memory that a device must be able to reach.
Region check_device_region(Call& call, Region region, const Extent& extent);

}  // namespace warpsan::runtime
