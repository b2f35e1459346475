// The limits on a launch that do not depend on its kernel.
#pragma once

#include <optional>

#include "device/profile.h"
#include "findings/evidence/host.h"

namespace warpsan::runtime {

inline findings::BadLaunch over(findings::BadLaunch::Problem problem, uint64_t value, uint64_t limit) {
  return {.problem = problem, .value = value, .limit = limit};
}

std::optional<findings::BadLaunch> check_shape(const device::Limits& limits, Dim3 grid, Dim3 block);
/// `allowed` is the kernel's own limit on the dynamic part.
std::optional<findings::BadLaunch> check_shared_memory(const device::Limits& limits, uint64_t static_bytes,
                                                       uint64_t dynamic_bytes, uint64_t allowed);

}  // namespace warpsan::runtime
