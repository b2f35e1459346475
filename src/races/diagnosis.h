#pragma once

#include <span>

#include "races/tally.h"

namespace warpsan::races {

/// Looks for a flag that was set after the first access and read before the second, and says why it did not order them.
/// `signals` are those of the whole launch, sorted by block.
Race diagnose(const Case& found, std::span<const Signal> signals, const Kernel& kernel);

}  // namespace warpsan::races
