// Loops round a barrier or collective that the threads of a block need not all take alike.
#pragma once

#include "compile/code.h"

namespace warpsan::engine {

/// Whether a condition that depends on the thread's index can end a loop round `inside`, on the way to `beyond`.
bool threads_leave_loop_apart(const compile::Code& code, compile::BlockId inside, compile::BlockId beyond);

/// Whether such a condition can take threads past `inside` in a turn of a loop.
bool threads_skip_in_loop(const compile::Code& code, compile::BlockId inside);

}  // namespace warpsan::engine
