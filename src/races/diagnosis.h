#pragma once

#include <span>

#include "races/tally.h"

namespace warpsan::races {

/// Looks for a flag that was set after the first access and read before the second, and says why it did not order them.
/// `signals` are those of the whole launch, sorted by block.
Race diagnose(const Case& found, std::span<const Signal> signals, const Kernel& kernel);

/// Whether a read came before a barrier and then a relaxed store, and the write that it races with after a relaxed load
/// from the same object and then a barrier. The read has its value by then, with no fence. CUB and Thrust compact
/// arrays in place that way, behind their look-back.
bool read_is_over(const Case& found, std::span<const Signal> signals, const Kernel& kernel);

}  // namespace warpsan::races
