// Follows undefined values through registers. A warp that has none runs threaded code with no shadow at all; from the
// load that meets one until the last of them is dead, it is careful, and steps through its ops one at a time.
#pragma once

#include "engine/run/warp.h"
#include "findings/evidence/undefined.h"

namespace warpsan::engine {

/// Runs one op, or makes the warp careless again.
void step_carefully(Warp& warp);
/// For the inspector of its block.
void run_one_op(Warp& warp);

void report_undefined(Warp& warp, uint32_t pc, unsigned lane, findings::UndefinedUse::As as,
                      const memory::Taint& taint);

}  // namespace warpsan::engine
