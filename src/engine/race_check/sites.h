#pragma once

#include "compile/code.h"
#include "races/kernel.h"

namespace warpsan::engine {

/// The detector's site `i` is Code::accesses[i].
races::Kernel describe_for_races(const compile::Code& code);
/// Its id is the instruction's site.
races::Fence describe_fence(const compile::Instruction& fence);
/// Whether it always holds every live thread of the block.
bool is_block_barrier(const compile::Code& code, const compile::Instruction& instruction);

}  // namespace warpsan::engine
