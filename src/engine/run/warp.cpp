#include "engine/run/warp.h"

#include <algorithm>

#include "engine/compiled/compiled_kernel.h"
#include "engine/kernel.h"
#include "engine/run/block.h"
#include "engine/sync/collectives.h"
#include "engine/undefined/propagation.h"

namespace warpsan::engine {

void Warp::take_turn() {
  if (active == 0) {
    for (Group& group : std::span(groups_.data(), group_count_)) {
      if (group.state == Group::State::spinning) group.state = Group::State::ready;
    }
    resume_next();
  }
  careful |= block->is_stepped;
  if (careful && is_packed) block->compiled->unpack(*this);
  turn_is_over_ = false;
  run_active_lanes();
}

void Warp::continue_turn(jit::Outcome outcome) {
  turn_is_over_ = false;
  block->compiled->finish(*this, outcome);
  run_active_lanes();
}

void Warp::run_active_lanes() {
  const CompiledKernel* compiled = block->compiled;
  const isa::Op* ops = kernel->ops.data();
  while (active != 0 && !turn_is_over_) {
    if (careful) [[unlikely]] {
      step_carefully(*this);
    } else if (compiled == nullptr || !compiled->run(*this)) {
      ops[pc].handler(ops + pc, *this);
    }
  }
}

void Warp::park(uint32_t at, LaneMask lanes, Group::State state) {
  if (state == Group::State::ready) next_ready_pc = std::min(next_ready_pc, at);
  for (Group& group : std::span(groups_.data(), group_count_)) {
    if (group.pc == at && group.state == state) {
      group.lanes |= lanes;
      return;
    }
  }
  groups_[group_count_++] = {at, lanes, state};
}

void Warp::release(LaneMask lanes) {
  runnable_ = true;
  for (size_t i = group_count_; i-- > 0;) {
    const Group group = groups_[i];
    if ((group.lanes & lanes) == 0) continue;
    groups_[i].lanes &= ~lanes;
    if (groups_[i].lanes == 0) remove(i);
    park(kernel->after(group.pc), group.lanes & lanes, Group::State::ready);
  }
}

LaneMask Warp::lanes_in(Group::State state) const {
  LaneMask lanes = 0;
  for (const Group& group : groups()) {
    if (group.state == state) lanes |= group.lanes;
  }
  return lanes;
}

bool Warp::run_lowest_ready_group() {
  pc = next_ready_pc = kNoPc;
  for (const Group& group : groups()) {
    if (group.state == Group::State::ready) pc = std::min(pc, group.pc);
  }
  for (size_t i = group_count_; i-- > 0;) {
    if (groups_[i].state != Group::State::ready) continue;
    if (groups_[i].pc == pc) {
      active |= groups_[i].lanes;
      remove(i);
    } else {
      next_ready_pc = std::min(next_ready_pc, groups_[i].pc);
    }
  }
  waiting = live & ~active;
  return active != 0;
}

void Warp::resume_next() {
  active = 0;
  if (live == 0) {
    runnable_ = false;
    block->warp_exited(*this);
    return;
  }
  if (run_lowest_ready_group()) return;
  const bool spins = lanes_in(Group::State::spinning) != 0;
  if (lanes_in(Group::State::at_collective) != 0) {
    complete_collectives(*this);
    if (!spins && next_ready_pc == kNoPc) give_up_on_collective(*this);
    if (run_lowest_ready_group()) return;
  }
  runnable_ = spins;
  if (!spins) block->barriers.arrive(*this);
}

uint64_t Warp::bits(compile::Reg reg, unsigned lane) const {
  const compile::Register& info = kernel->reg(reg);
  return info.width == compile::Width::wide ? at<uint64_t>(info.slot)[lane] : at<uint32_t>(info.slot)[lane];
}

LaneValue Warp::read(compile::Reg reg, unsigned lane) const {
  return {bits(reg, lane), careful ? storage->shadow.get(kernel->reg(reg).slot, lane) : Undefined{}};
}

void Warp::write(compile::Reg reg, unsigned lane, const LaneValue& value) {
  const compile::Register& info = kernel->reg(reg);
  if (info.width == compile::Width::wide) {
    at<uint64_t>(info.slot)[lane] = value.bits;
  } else {
    at<uint32_t>(info.slot)[lane] = static_cast<uint32_t>(value.bits);
  }
  careful |= value.undefined.bits != 0;
  if (careful) storage->shadow.set(info.slot, lane, value.undefined);
}

uint32_t Warp::record_once(const RecordKey& key, const std::function<uint32_t()>& record) const {
  uint32_t& number = storage->records[key];
  if (number == 0) number = kernel->record_once(key, record);
  return number;
}

findings::ThreadId Warp::thread(unsigned lane) const {
  return {block->position, block->launch().block.position_of(index * kWarpSize + lane)};
}

findings::DeviceSite Warp::describe(uint32_t at, unsigned lane) const {
  constexpr size_t kMostCallers = 16;
  findings::DeviceSite site = kernel->code.describe(kernel->instruction(at).site);
  if (storage == nullptr) return site;
  const CallStacks& calls = storage->calls;
  size_t depth = 0;
  for (const CallFrame* call = &calls.top(lane); calls.is_call(*call); call = &calls.caller_of(*call)) {
    if (++depth > kMostCallers && calls.is_call(calls.caller_of(*call))) continue;
    const auto callers = kernel->code.describe(kernel->instruction(call->call_pc).site).frames;
    site.frames.insert(site.frames.end(), callers.begin(), callers.end());
  }
  return site;
}

}  // namespace warpsan::engine
