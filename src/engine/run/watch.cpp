#include "engine/run/watch.h"

#include <algorithm>
#include <utility>

#include "compile/address_layout.h"
#include "engine/kernel.h"
#include "engine/run/grid.h"
#include "engine/sync/thread_groups.h"
#include "engine/undefined/in_memory.h"

namespace warpsan::engine {
namespace {

using compile::Access;
using compile::Instruction;
using compile::MbarrierBits;

// More distinct states than this, and the launch is taken to be getting somewhere.
constexpr size_t kStatesForAnyLaunch = 5000;
constexpr size_t kStatesPerWarp = 200;

uint64_t mix(uint64_t hash, uint64_t value) { return std::rotl(hash ^ value, 23) * 0x9E3779B97F4A7C15; }

bool has_effect(const Instruction& instruction) {
  if (const auto* access = instruction.as<Access>()) return access->kind != findings::AccessKind::read;
  return !instruction.is_pure() && !instruction.is<compile::Sleep>() && !instruction.is<compile::Collective>() &&
         !instruction.is<compile::Note>();
}

std::vector<Block*> running_blocks(const Grid& grid) {
  std::vector<Block*> blocks;
  for (const Worker& worker : grid.workers) {
    for (const auto& block : worker.blocks()) blocks.push_back(block.get());
  }
  std::ranges::sort(blocks, {}, &Block::index);
  return blocks;
}

}  // namespace

Watch::Watch(Grid& grid) : grid_(grid), most_states_(kStatesForAnyLaunch) {
  for (const Block* block : running_blocks(grid)) most_states_ += kStatesPerWarp * std::popcount(block->live_warps());
}

void Watch::observe(Warp& warp, uint32_t pc) {
  const Kernel& kernel = *warp.kernel;
  auto& [known, executed, relevant] = ops_[warp.block->is_inspected ? 1 : 0];
  if (std::exchange(known, &kernel) == nullptr) executed = relevant = std::vector<bool>(kernel.ops.size());
  if (!executed[pc]) executed[pc] = saw_news_ = true;
  if (!relevant[pc] || states_.size() > most_states_) return;
  const Instruction& instruction = kernel.instruction(pc);
  uint64_t hash = mix(mix(mix(pc, warp.block->index), warp.index), warp.active);
  for (const compile::Reg reg : instruction.sources) {
    const compile::Register& source = kernel.reg(reg);
    if (source.level != compile::Level::thread || source.width == compile::Width::pattern) continue;
    for (const unsigned lane : EachLane{warp.active}) hash = mix(hash, warp.bits(reg, lane));
  }
  saw_news_ |= states_.insert(hash).second;
  if (instruction.is<Access>() && !instruction.results.empty()) note_poll(warp, pc);
}

void Watch::note_poll(Warp& warp, uint32_t pc) {
  if (polls_.size() == kMostPolls || polls_.contains(pc)) return;
  const Access& access = *warp.kernel->instruction(pc).as<Access>();
  const unsigned lane = first_lane(warp.active);
  const auto target = resolve_silently(warp, lane_access(warp, warp.kernel->accesses[access.index], lane));
  if (!target || target->region == nullptr) return;
  const unsigned bytes = ptx::size_of(access.type);
  const uint64_t value = read_target(warp, pc, lane, *target, bytes).bits;
  polls_[pc] = {warp.describe(pc, lane),
                describe_object(warp, *target),
                target->offset_in_object,
                bytes,
                value,
                access.is_mbarrier,
                static_cast<uint32_t>(value >> MbarrierBits::kExpectedShift & MbarrierBits::kCountMask),
                static_cast<uint32_t>(value & MbarrierBits::kCountMask),
                MbarrierBits::pending_bytes(value)};
}

/// Of the ops seen so far, those with effects and those that feed them. A spin's count of its own turns is neither.
void Watch::choose_relevant_ops(Ops& ops) {
  if (ops.kernel == nullptr) return;
  const Kernel& kernel = *ops.kernel;
  std::vector<bool> needed(kernel.code.registers.size());
  for (bool grew = true; std::exchange(grew, false);) {
    for (uint32_t pc = ops.executed.size(); pc-- > 0;) {
      if (!ops.executed[pc]) continue;
      const Instruction& instruction = kernel.instruction(pc);
      if (!has_effect(instruction) && std::ranges::none_of(instruction.results, [&](auto reg) { return needed[reg]; }))
        continue;
      ops.relevant[pc] = true;
      for (const compile::Reg reg : instruction.sources) {
        if (!needed[reg]) needed[reg] = grew = true;
      }
    }
  }
}

/// Says whether the launch clearly got somewhere.
bool Watch::run_window(uint64_t rounds) {
  saw_news_ = false;
  polls_.clear();
  for (uint64_t round = 0; round < rounds; ++round) {
    for (Worker& worker : grid_.workers) {
      if (worker.run_round() == Block::Status::ended || states_.size() > most_states_) return true;
    }
  }
  return false;
}

bool Watch::is_stuck() {
  grid_.watch = this;
  bool progressed = false;
  saw_news_ = true;
  for (uint64_t rounds = 2; saw_news_ && !progressed && !grid_.stop_requested(); rounds *= 2) {
    progressed = run_window(rounds);
    for (Ops& ops : ops_) choose_relevant_ops(ops);
  }
  grid_.watch = nullptr;
  return !progressed && !saw_news_;
}

findings::Hang Watch::describe() const {
  const std::vector<Block*> blocks = running_blocks(grid_);
  ThreadGroups groups;
  for (Block* block : blocks) {
    for (const unsigned index : EachLane{block->live_warps()}) {
      if (block->warps()[index].storage != nullptr) groups.add_waiting(block->warps()[index]);
    }
  }
  findings::Hang hang{.groups = groups.take(),
                      .finished_blocks = grid_.launch.grid.volume() - grid_.unstarted_blocks() - blocks.size(),
                      .unstarted_blocks = grid_.unstarted_blocks(),
                      .resident_limit = grid_.launch.resident_blocks};
  std::ranges::stable_sort(hang.groups, {}, &findings::ThreadGroup::state);
  for (const Ops& ops : ops_) {
    for (uint32_t pc = 0; pc < ops.executed.size(); ++pc)
      hang.waits_for_cluster |= ops.executed[pc] && ops.kernel->instruction(pc).is<compile::ClusterBarrier>();
  }
  for (const auto& [pc, poll] : polls_) hang.polls.push_back(poll);
  return hang;
}

}  // namespace warpsan::engine
