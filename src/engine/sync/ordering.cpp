// Fences and the waits for asynchronous copies.
#include <atomic>

#include "engine/handlers.h"

namespace warpsan::engine {
namespace {

void fence(const isa::Op* op, isa::Lanes& lanes) {
  std::atomic_thread_fence(std::memory_order_seq_cst);
  run_next(op, lanes);
}

}  // namespace

void bind(isa::Op& op, const compile::Fence& /*action*/) { op.handler = fence; }

// The copies have been made already.
void bind(isa::Op& op, const compile::AsyncCopyOrder& /*action*/) { op.handler = isa::run_next; }

}  // namespace warpsan::engine
