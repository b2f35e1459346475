// How a replay bears on the report of a fault on a real GPU.
#pragma once

#include "findings/evidence/gpu.h"
#include "report/diagnostic.h"

namespace warpsan::report {

/// For the finding that stands in the fault's place.
std::string what_happened(const findings::GpuFault& fault);

/// For a fault that stays unexplained: why, and what to try.
void add_outcome(Diagnostic& fault, const findings::Replay& replay);

}  // namespace warpsan::report
