#include "engine/sync/barriers.h"

#include <algorithm>
#include <utility>

#include "engine/handlers.h"
#include "engine/kernel.h"
#include "engine/race_check/block_races.h"
#include "engine/run/grid.h"
#include "engine/sync/thread_groups.h"
#include "engine/sync/uneven_loops.h"
#include "support/align.h"

namespace warpsan::engine {
namespace {

using compile::Barrier;
using Problem = findings::BarrierDivergence::Problem;

// The slots of a barrier are its sources, and then where to go on.
constexpr unsigned kNumberSlot = 0, kThreadsSlot = 1, kNextPcSlot = 3;

template <bool kIsSyncthreads>
void wait_at_barrier(const isa::Op* op, isa::Lanes& lanes) {
  Warp& warp = Warp::of(lanes);
  if (!warp.wait_at_barrier(op->immediate, op->slots[kNextPcSlot])) return;
  if (!kIsSyncthreads || !warp.block->barriers.join_others(warp, op->immediate)) warp.block->barriers.arrive(warp);
}

bool is_reduction(Barrier::Kind kind) {
  return kind == Barrier::Kind::count || kind == Barrier::Kind::all || kind == Barrier::Kind::any;
}

constexpr uint32_t kSkipRecord = 2;

/// Whether lanes have exited, with no store, from a loop in which a condition kept them from the barrier at `pc`.
bool has_skipped(const Warp& warp, uint32_t pc) {
  Kernel& kernel = *warp.kernel;
  const uint32_t exit = warp.departed.pc;
  return exit > pc && warp.departed.lanes == 0 && kernel.record_once({pc, kSkipRecord, exit}, [&] {
    return kernel.leads_to(pc, exit) && threads_skip_in_loop(kernel.code, kernel.block_of(pc));
  }) != 0;
}

}  // namespace

void bind(isa::Op& op, const Barrier& action, uint32_t next_pc, bool is_syncthreads) {
  op.handler = is_syncthreads ? wait_at_barrier<true> : wait_at_barrier<false>;
  op.options = std::bit_cast<uint16_t>(action);
  op.slots[kNextPcSlot] = static_cast<isa::Slot>(next_pc);
}

void Barriers::arrive(Warp& warp) {
  const Group& first = warp.groups().front();
  const isa::Op& op = block_.kernel.ops[first.pc];
  const auto action = std::bit_cast<Barrier>(static_cast<uint16_t>(op.options));
  const uint32_t named = warp.at<uint32_t>(op.slots[kNumberSlot])[first_lane(first.lanes)];
  const uint32_t number =
      action.kind == Barrier::Kind::warpgroup ? kNamed + warp.index / compile::kWarpsInGroup : named;
  const uint32_t expected = warp.at<uint32_t>(op.slots[kThreadsSlot])[first_lane(first.lanes)];
  if (named >= kNamed || expected % kWarpSize != 0) {
    report(Problem::bad_operands, first.pc, lane_bit(warp.index));
    block_.trap(warp, Trap::illegal_instruction);
    return;
  }

  State& barrier = barriers_[number];
  const bool reduces = is_reduction(action.kind);
  if (barrier.arrived_threads == 0) {
    barrier.reduces = reduces;
    barrier.expected_threads = expected;
    barrier.pc = first.pc;
  }
  in_use_ |= lane_bit(number);
  barrier.arrived_threads += kWarpSize;
  barrier.mixed |= first.pc != barrier.pc || warp.groups().size() > 1;
  // Warps may meet from different places only where they say how many they are, or at a barrier that is not aligned.
  barrier.diverged |= action.aligned && expected == 0 && first.pc != barrier.pc;
  for (const Group& other : warp.groups().subspan(1)) {
    const compile::Reg other_number = block_.kernel.instruction(other.pc).sources[0];
    barrier.diverged |= action.aligned || warp.bits(other_number, first_lane(other.lanes)) != number;
  }
  if (!are_same_count(expected, barrier.expected_threads) || (reduces != barrier.reduces && !barrier.diverged))
    report(Problem::different_forms, barrier.pc, barrier.waiting_warps | lane_bit(warp.index));
  if (action.kind == Barrier::Kind::arrive) {
    // A barrier of the whole block completes when all wait, and this warp will not.
    if (barrier.expected_threads == 0 && are_same_count(expected, 0)) barrier.expected_threads = expected;
    block_.races->arrive_without_waiting(number, warp);
    warp.release(kAllLanes);
  } else {
    barrier.waiting_warps |= lane_bit(warp.index);
  }
  release_if_complete(number);
}

bool Barriers::join_others(const Warp& warp, uint32_t pc) {
  State& barrier = barriers_[0];
  if (barrier.waiting_warps == 0 || barrier.pc != pc) return false;
  barrier.arrived_threads += kWarpSize;
  barrier.waiting_warps |= lane_bit(warp.index);
  if (barrier.waiting_warps == block_.live_warps()) release(0);
  return true;
}

/// The whole block can be named by 0, or by a count that takes in every warp that has not exited.
bool Barriers::are_same_count(uint32_t threads, uint32_t others) const {
  if (threads == others) return true;
  return std::min(threads, others) == 0 && std::max(threads, others) >= count_lanes(block_.live_warps()) * kWarpSize;
}

void Barriers::release_if_complete(unsigned number) {
  const State& barrier = barriers_.at(number);
  const bool has_its_count = barrier.expected_threads != 0 && barrier.arrived_threads >= barrier.expected_threads;
  const bool has_all =
      barrier.waiting_warps == block_.live_warps() && barrier.expected_threads <= block_.warps().size() * kWarpSize;
  if (has_its_count || has_all) release(number);
}

void Barriers::note_passed() {
  block_.races->release_barrier(0, block_.live_warps(), block_.live_warps());
  block_.shared.refresh();
}

void Barriers::release(unsigned number) {
  const State barrier = std::exchange(barriers_.at(number), {});
  in_use_ &= ~lane_bit(number);
  block_.races->release_barrier(number, barrier.waiting_warps, block_.live_warps());
  if (barrier.mixed && block_.shared.check_every_access()) block_.close_ports();
  if (barrier.diverged && barrier.waiting_warps != 0)
    report(Problem::different_barriers, barrier.pc, barrier.waiting_warps);
  if (barrier.expected_threads == 0 && std::exchange(has_departures, false)) check_departures(barrier);
  if (!block_.kernel.instruction(barrier.pc).results.empty() || barrier.diverged) reduce(barrier);
  bool are_in_step = !barrier.mixed && in_use_ == 0 && count_lanes(barrier.waiting_warps) == block_.warps().size();
  for (const unsigned index : EachLane{barrier.waiting_warps}) {
    Warp& warp = block_.warps()[index];
    are_in_step &= warp.release_all() && warp.is_packed;
  }
  block_.is_in_step = are_in_step;
  block_.shared.refresh();
}

void Barriers::reduce(const State& barrier) {
  const auto for_each_thread = [&](auto visit) {
    for (const unsigned index : EachLane{barrier.waiting_warps}) {
      Warp& warp = block_.warps()[index];
      for (const Group& group : warp.groups()) {
        for (const unsigned lane : EachLane{group.lanes}) visit(warp, block_.kernel.instruction(group.pc), lane);
      }
    }
  };
  uint32_t threads = 0;
  uint32_t votes = 0;
  for_each_thread([&](const Warp& warp, const compile::Instruction& instruction, unsigned lane) {
    ++threads;
    votes += warp.bits(instruction.sources[2], lane) & 1;
  });
  for_each_thread([&](Warp& warp, const compile::Instruction& instruction, unsigned lane) {
    if (instruction.results.empty()) return;
    const Barrier::Kind kind = instruction.as<Barrier>()->kind;
    const bool holds = kind == Barrier::Kind::all ? votes == threads : votes != 0;
    const uint32_t predicate = holds ? ~0U : 0;
    warp.write(instruction.results[0], lane, {kind == Barrier::Kind::count ? votes : predicate});
  });
}

void Barriers::check_departures(const State& barrier) {
  if (barrier.waiting_warps == 0) return;
  const bool is_aligned = block_.kernel.instruction(barrier.pc).as<Barrier>()->aligned;
  for (Warp& warp : block_.warps()) {
    const bool skipped = is_aligned && has_skipped(warp, barrier.pc);
    if (skipped) warp.departed.lanes = ~warp.live;
    if (skipped || (is_aligned && has_bypassed(warp, barrier.pc)))
      report(Problem::bypassed, barrier.pc, barrier.waiting_warps, &warp);
    warp.departed = {};
  }
}

void Barriers::give_up() {
  Warp& first = block_.warps()[first_lane(block_.live_warps())];
  report(Problem::never_completes, first.groups().front().pc, block_.live_warps());
  block_.trap(first, Trap::hang);
}

void Barriers::report(Problem problem, uint32_t pc, uint32_t warps, const Warp* departed) {
  const bool ends_launch = problem == Problem::never_completes || problem == Problem::bad_operands;
  ++block_.worker->log
        .find_or_add({pc, static_cast<uint32_t>(problem)}, block_.index, ends_launch,
                     [&] {
                       ThreadGroups groups;
                       for (const unsigned index : EachLane{warps}) groups.add_waiting(block_.warps()[index]);
                       if (departed != nullptr)
                         groups.add(*departed, departed->departed.pc, departed->departed.lanes,
                                    findings::ThreadGroup::State::exited);
                       return findings::BarrierDivergence{problem, groups.take(), 0};
                     })
        .count;
}

}  // namespace warpsan::engine
