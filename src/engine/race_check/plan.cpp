#include "engine/race_check/plan.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "engine/race_check/sites.h"

namespace warpsan::engine {
namespace {

using compile::Access;
using compile::BlockId;
using compile::Code;
using compile::Instruction;
using races::class_bit;
using races::ClassSet;

/// The accesses that can run from the start of `first` until the next barrier of the whole block.
std::vector<uint32_t> accesses_of_interval(const Code& code, BlockId first) {
  std::vector<uint32_t> accesses;
  std::vector<bool> seen(code.blocks.size());
  seen[first] = true;
  for (std::vector<BlockId> unvisited{first}; !unvisited.empty();) {
    const compile::Block& block = code.blocks[unvisited.back()];
    unvisited.pop_back();
    for (const Instruction& instruction : block.instructions) {
      if (const auto* access = instruction.as<Access>()) accesses.push_back(access->index);
    }
    if (is_block_barrier(code, block.instructions.back())) continue;
    for (const BlockId next : block.successors()) {
      if (!seen[next]) unvisited.push_back(next);
      seen[next] = true;
    }
  }
  return accesses;
}

std::vector<BlockId> interval_starts(const Code& code) {
  std::vector<BlockId> starts{code.entry};
  for (const compile::Block& block : code.blocks) {
    if (is_block_barrier(code, block.instructions.back())) starts.push_back(block.next);
  }
  return starts;
}

template <class Key>
void add_classes(std::vector<std::pair<Key, ClassSet>>& list, Key key, ClassSet classes) {
  const auto found = std::ranges::find(list, key, &std::pair<Key, ClassSet>::first);
  (found != list.end() ? *found : list.emplace_back(key, 0)).second |= classes;
}

}  // namespace

RacePlan::RacePlan(const Code& code)
    : kernel_(describe_for_races(code)), speculation_(code), triggers_(code.accesses.size()) {
  const OriginFlow flow(code);
  roots_ = flow.roots();
  choose_global_triggers(code, flow);
  choose_shared_triggers(code, flow);
  for (const races::Site& site : kernel_.sites) {
    const bool may_order = site.is_strong() && (kernel_.hands_over || kernel_.tests_flags);
    const bool conflicts_with_itself = races::classes_conflict(site.access_class, site.access_class, false);
    if (may_order || conflicts_with_itself) triggers_[site.index] |= RaceTriggers::kGlobal;
    if (may_order || site.operation == races::Operation::store ||
        code.accesses[site.index]->as<Access>()->is_mbarrier) {
      triggers_[site.index] |= RaceTriggers::kShared;
    }
  }
}

void RacePlan::choose_global_triggers(const Code& code, const OriginFlow& flow) {
  for (const races::Site& site : kernel_.sites) {
    triggers_[site.index] |= races::kConflictsAnywhere[site.access_class];
    const Origins origins = flow.of_address(*code.accesses[site.index]);
    if ((origins & ~(OriginFlow::kShared | OriginFlow::kInternal)) == 0) continue;
    add_classes(global_classes_, origins, class_bit(site.access_class));
  }
}

/// An access needs no check if nothing that conflicts with it can run between the same two barriers.
void RacePlan::choose_shared_triggers(const Code& code, const OriginFlow& flow) {
  const auto is_async = [](const Instruction* access) { return access->as<Access>()->is_async; };
  const bool has_plain_intervals = code.callees.empty() && std::ranges::none_of(code.accesses, is_async);
  for (uint32_t& triggers : triggers_) {
    triggers |= has_plain_intervals ? RaceTriggers::kSharedAfterMixedBarrier : RaceTriggers::kShared;
  }
  if (!has_plain_intervals) return;
  for (const BlockId first : interval_starts(code)) {
    const std::vector<uint32_t> accesses = accesses_of_interval(code, first);
    ClassSet classes = 0;
    for (const uint32_t access : accesses) {
      const bool may_be_shared =
          code.accesses[access]->as<Access>()->space != ptx::Space::global &&
          (flow.of_address(*code.accesses[access]) & (OriginFlow::kShared | OriginFlow::kAnywhere)) != 0;
      if (may_be_shared) classes |= class_bit(kernel_.classes[access]);
    }
    for (const uint32_t access : accesses) {
      if ((races::kConflictsInBlock[kernel_.classes[access]] & classes) != 0)
        triggers_[access] |= RaceTriggers::kShared;
    }
  }
}

void RacePlan::predict(std::span<const std::byte> parameters, const memory::AddressSpace& memory,
                       Footprint& footprint) const {
  footprint.anywhere = 0;
  footprint.allocations.clear();
  std::array<const memory::Allocation*, 64> targets{};
  Origins looked_up = 0;
  Origins explained = OriginFlow::kShared | OriginFlow::kInternal;
  for (const auto& [origins, classes] : global_classes_) {
    for (size_t i = 0; i < roots_.size(); ++i) {
      const Origins bit = Origins{1} << (OriginFlow::kFirstRoot + i);
      if ((origins & bit) == 0) continue;
      if ((std::exchange(looked_up, looked_up | bit) & bit) == 0) {
        uint64_t address = roots_[i].value;
        if (roots_[i].is_parameter) std::memcpy(&address, &parameters[roots_[i].value], sizeof address);
        targets[i] = memory.nearest(address).get();
        if (targets[i] != nullptr || address == 0) explained |= bit;
      }
      if (targets[i] != nullptr) add_classes(footprint.allocations, targets[i], classes);
    }
    if ((origins & OriginFlow::kAnywhere) != 0 || (origins & explained) == 0) footprint.anywhere |= classes;
  }
}

uint32_t RacePlan::Footprint::triggers(const memory::Allocation& allocation) const {
  const findings::ObjectKind kind = allocation.object.kind;
  if (kind == findings::ObjectKind::constant_variable || kind == findings::ObjectKind::kernel_parameter) return 0;
  uint32_t triggers = RaceTriggers::kGlobal | anywhere;
  for (const auto& [target, classes] : allocations) triggers |= target == &allocation ? classes : 0;
  return triggers;
}

}  // namespace warpsan::engine
