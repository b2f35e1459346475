#include "engine/sync/thread_groups.h"

#include "engine/kernel.h"

namespace warpsan::engine {

using State = findings::ThreadGroup::State;

void ThreadGroups::add(const Warp& warp, uint32_t pc, LaneMask lanes, State state) {
  const auto [position, is_new] = positions_.try_emplace({pc, state}, groups_.size());
  if (is_new) {
    const unsigned lane = first_lane(lanes);
    const std::vector<compile::Reg>& sources = warp.kernel->instruction(pc).sources;
    findings::ThreadGroup& group = groups_.emplace_back();
    group = {.state = state, .site = warp.describe(pc, lane), .first = warp.thread(lane), .lanes = lanes};
    if (state == State::at_barrier || state == State::at_collective) group.operand = warp.bits(sources[0], lane);
    if (state == State::at_barrier) group.expected = warp.bits(sources[1], lane);
  }
  groups_[position->second].threads += count_lanes(lanes);
}

void ThreadGroups::add_waiting(const Warp& warp, LaneMask lanes) {
  const Kernel& kernel = *warp.kernel;
  if (warp.groups().empty()) add(warp, warp.pc, warp.active, State::running);  // Just released from a barrier.
  for (const Group& group : warp.groups()) {
    if ((group.lanes & lanes) == 0) continue;
    if (group.state == Group::State::at_barrier) {
      add(warp, group.pc, group.lanes & lanes, State::at_barrier);
    } else if (group.state == Group::State::at_collective) {
      add(warp, group.pc, group.lanes & lanes, State::at_collective);
    } else {
      // The end of the block, where a loop has its test, has a truer line than its start.
      const compile::BlockId block = kernel.block_of(group.pc);
      add(warp, kernel.start_of(block) + kernel.code.blocks[block].instructions.size() - 1, group.lanes & lanes,
          State::running);
    }
  }
}

bool has_bypassed(const Warp& warp, uint32_t pc) {
  Kernel& kernel = *warp.kernel;
  const uint32_t store = warp.departed.pc;
  if (warp.departed.lanes == 0 || store <= pc || !kernel.leads_to(pc, store) || kernel.leads_to(store, pc))
    return false;
  // The optimiser may merge the store before an early return with one after the barrier. It then has no line.
  const compile::Site& site = kernel.code.sites[kernel.instruction(store).site];
  const compile::Context& context = kernel.code.contexts[site.context];
  const auto location = site.instruction->location;
  return location && context.module->body(*context.function).locations[*location].line != 0;
}

}  // namespace warpsan::engine
