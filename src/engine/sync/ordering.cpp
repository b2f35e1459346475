// Fences and the waits for asynchronous copies.
#include <atomic>

#include "engine/handlers.h"
#include "engine/kernel.h"
#include "engine/race_check/block_races.h"
#include "engine/run/block.h"

namespace warpsan::engine {
namespace {

void fence(const isa::Op* op, isa::Lanes& lanes) {
  const Warp& warp = Warp::of(lanes);
  warp.block->races->fence(warp, warp.kernel->instruction(op->immediate));
  std::atomic_thread_fence(std::memory_order_seq_cst);
  run_next(op, lanes);
}

/// The copies have been made already: this matters only to the race check.
void order_copies(const isa::Op* op, isa::Lanes& lanes) {
  const Warp& warp = Warp::of(lanes);
  warp.block->races->order_copies(warp, *warp.kernel->instruction(op->immediate).as<compile::AsyncCopyOrder>());
  run_next(op, lanes);
}

}  // namespace

void bind(isa::Op& op, const compile::Fence& /*action*/) { op.handler = fence; }

void bind(isa::Op& op, const compile::AsyncCopyOrder& /*action*/) { op.handler = order_copies; }

}  // namespace warpsan::engine
