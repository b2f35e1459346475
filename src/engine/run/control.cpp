// Jumps, branches, and the ways in which a thread ends.
#include <utility>

#include "engine/handlers.h"
#include "engine/kernel.h"
#include "engine/run/grid.h"
#include "isa/simd.h"

namespace warpsan::engine {
namespace {

using isa::Lanes;
using isa::Op;

/// Sets lanes aside as they take an edge.
void leave_by(Warp& warp, const Op* op, uint32_t target, LaneMask lanes) {
  const Kernel& kernel = *warp.kernel;
  if (lanes == 0) return;
  if (target > static_cast<uint32_t>(op->immediate)) {
    // Lanes that only have to exit do so now, and the rest need not keep their registers.
    if (kernel.instruction(target).is<compile::Exit>()) {
      warp.pc = op->immediate;
      warp.retire(lanes);
    } else {
      warp.park(target, lanes, Group::State::ready);
    }
    return;
  }
  const bool polls =
      kernel.code.blocks[kernel.block_of(target)].heads_polling_loop && !std::exchange(warp.changed_memory, false);
  const bool steps_aside = polls || warp.budget <= 0;
  if (steps_aside) {
    warp.block->note_yield(polls);
    warp.budget = warp.block->branch_budget();
  }
  warp.park(target, lanes, steps_aside ? Group::State::spinning : Group::State::ready);
}

[[gnu::noinline]] void reschedule(const Op* op, Warp& warp, LaneMask taken) {
  leave_by(warp, op, op->slots[1], taken);
  leave_by(warp, op, op->slots[2], warp.active & ~taken);
  warp.resume_next();
}

/// Loops go back through `take_turn`, so that the stack stays shallow even in a build without tail calls.
void continue_at(const Op* op, Warp& warp, int32_t target) {
  const int32_t distance = target - op->immediate;
  if (distance > 0 && !warp.careful) return op[distance].handler(op + distance, warp);
  warp.pc = target;
}

template <bool kClosesPollingLoop>
void take_branch(const Op* op, Warp& warp, LaneMask taken) {
  const bool in_budget = --warp.budget > 0;
  if (!kClosesPollingLoop && in_budget) {
    // Two tests rather than a conditional move, so that the next op need not wait for the predicate.
    if (taken == warp.active && static_cast<uint32_t>(op->slots[1]) < warp.next_ready_pc) {
      return continue_at(op, warp, op->slots[1]);
    }
    if (taken == 0 && static_cast<uint32_t>(op->slots[2]) < warp.next_ready_pc) {
      return continue_at(op, warp, op->slots[2]);
    }
  }
  reschedule(op, warp, taken);
}

template <bool kClosesPollingLoop>
void jump(const Op* op, Lanes& lanes) {
  take_branch<kClosesPollingLoop>(op, Warp::of(lanes), lanes.active);
}

template <bool kClosesPollingLoop>
struct Branch {
  template <class Simd>
  static void run(const Op* op, Lanes& lanes) {
    take_branch<kClosesPollingLoop>(op, Warp::of(lanes),
                                    Simd::mask_of(lanes.at<uint32_t>(op->slots[0])) & lanes.active);
  }
};

void exit_lanes(const Op* op, Lanes& lanes) {
  Warp& warp = Warp::of(lanes);
  warp.pc = op->immediate;
  warp.retire(warp.active);
  warp.resume_next();
}

/// As an H100 answers, where that is recorded.
Trap trap_for(findings::DeviceAbort::Cause cause) {
  using enum findings::DeviceAbort::Cause;
  if (cause == trap) return Trap::launch_failure;
  if (cause == tensor_map_space) return Trap::illegal_address;
  const bool is_misaligned =
      cause == tensor_alignment || cause == vector_alignment || cause == discard_alignment || cause == copy_alignment;
  return is_misaligned ? Trap::misaligned_address : Trap::illegal_instruction;
}

void abort_launch(const Op* op, Lanes& lanes) {
  Warp& warp = Warp::of(lanes);
  const unsigned lane = first_lane(warp.active);
  const auto cause = warp.kernel->instruction(op->immediate).as<compile::Abort>()->cause;
  end_launch(warp, op->immediate, trap_for(cause),
             findings::DeviceAbort{cause, warp.describe(op->immediate, lane), warp.thread(lane)});
}

void refuse(const Op* op, Lanes& lanes) {
  Warp& warp = Warp::of(lanes);
  findings::UnsupportedCode evidence{.site = warp.describe(op->immediate, first_lane(warp.active))};
  evidence.detail = evidence.site.ptx.substr(0, evidence.site.ptx.find_first_of(" \t"));
  if (const auto* known = warp.kernel->instruction(op->immediate).as<compile::Unsupported>()) {
    evidence.what = known->what;
    evidence.detail = known->detail;
  }
  end_launch(warp, op->immediate, Trap::unsupported, std::move(evidence));
}

}  // namespace

isa::Handler jump_handler(bool closes_polling_loop) { return closes_polling_loop ? jump<true> : jump<false>; }

isa::Handler branch_handler(bool closes_polling_loop) {
  return closes_polling_loop ? isa::handler_for<Branch<true>>() : isa::handler_for<Branch<false>>();
}

void bind(Op& op, const compile::Exit& /*action*/) { op.handler = exit_lanes; }
void bind(Op& op, const compile::Abort& /*action*/) { op.handler = abort_launch; }
void bind(Op& op, const compile::Unsupported& /*action*/) { op.handler = refuse; }

}  // namespace warpsan::engine
