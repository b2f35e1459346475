#include "engine/race_check/sites.h"

#include <algorithm>
#include <utility>

namespace warpsan::engine {
namespace {

using compile::Access;
using compile::Code;
using compile::Instruction;
using compile::MemoryOrder;
using compile::Reg;
using findings::AccessKind;
using races::Distance;
using races::Operation;

bool acquires(MemoryOrder order) { return order == MemoryOrder::acquire || order >= MemoryOrder::acq_rel; }
bool releases(MemoryOrder order) { return order >= MemoryOrder::release; }

/// The detector does not tell a cluster from the device.
races::Scope scope_of(compile::Scope scope) {
  return scope >= compile::Scope::cluster ? races::Scope::device : races::Scope::block;
}

/// What becomes of each register's value, through any arithmetic.
class Fates {
 public:
  static constexpr uint8_t kUsed = 1, kCompared = 2, kComparedWithUniform = 4, kStored = 8;

  explicit Fates(const Code& code) : code_(code), fates_(code.registers.size()) {
    for (bool grew = true; std::exchange(grew, false);) {
      for (size_t block = code.blocks.size(); block-- > 0;) {
        const std::vector<Instruction>& instructions = code.blocks[block].instructions;
        for (size_t i = instructions.size(); i-- > 0;) grew |= trace_back(instructions[i]);
      }
    }
  }

  uint8_t of_results(const Instruction& instruction) const {
    uint8_t all = 0;
    for (const Reg reg : instruction.results) all |= fates_[reg];
    return all;
  }

 private:
  bool is_comparison(const Instruction& instruction) const {
    const ptx::Instruction* written = code_.sites[instruction.site].instruction;
    return written != nullptr && written->opcode == "setp" && instruction.sources.size() >= 2;
  }

  uint8_t fate_of_source(const Instruction& instruction, size_t source) const {
    if (instruction.is<Access>()) return source >= Access::kFirstValue ? kUsed | kStored : kUsed;
    if (!instruction.is<compile::Compute>() && !instruction.is<compile::Collective>()) return kUsed;
    if (source >= 2 || !is_comparison(instruction)) return kUsed | of_results(instruction);
    const bool with_uniform = code_.registers[instruction.sources[1 - source]].level != compile::Level::thread;
    return kUsed | kCompared | (with_uniform ? kComparedWithUniform : 0);
  }

  bool trace_back(const Instruction& instruction) {
    bool grew = false;
    for (size_t i = 0; i < instruction.sources.size(); ++i) {
      uint8_t& known = fates_[instruction.sources[i]];
      const uint8_t fate = fate_of_source(instruction, i);
      grew |= (fate & ~known) != 0;
      known |= fate;
    }
    return grew;
  }

  const Code& code_;
  std::vector<uint8_t> fates_;
};

Operation operation_of(const Access& access) {
  if (access.kind == AccessKind::read) return Operation::load;
  if (access.kind == AccessKind::write) return Operation::store;
  if (access.atomic == compile::AtomicOp::exchange) return Operation::exchange;
  return access.atomic == compile::AtomicOp::compare_exchange ? Operation::compare_exchange : Operation::update;
}

bool is_tested(const Access& access, uint8_t fate) {
  if (access.polls) return true;
  // Volatile data is compared with other data, and a flag with a fixed value.
  if (access.is_volatile) return (fate & (Fates::kComparedWithUniform | Fates::kStored)) == Fates::kComparedWithUniform;
  // A ticket may be stored for the rest of its block to test.
  return (fate & Fates::kCompared) != 0 || ((fate & Fates::kStored) != 0 && access.space != ptx::Space::shared);
}

races::ProxyRead proxy_read_of(const Access& access) {
  if (!access.is_async || access.kind != AccessKind::read || access.space != ptx::Space::shared)
    return races::ProxyRead::none;
  return access.queue == compile::AsyncQueue::matrix ? races::ProxyRead::matrix : races::ProxyRead::copy;
}

races::Site describe_site(const Instruction& instruction, const Fates& fates) {
  const Access& access = *instruction.as<Access>();
  races::Site site{.operation = operation_of(access),
                   .bytes = static_cast<uint8_t>(access.bytes()),
                   .is_volatile = access.is_volatile,
                   .is_atomic = access.order != MemoryOrder::weak,
                   .scope = scope_of(access.scope),
                   .proxy_read = proxy_read_of(access)};
  // An mbarrier orders threads by its phases, which RaceCheck follows.
  if (!site.is_strong() || access.is_mbarrier) return site;
  const uint8_t fate = fates.of_results(instruction);
  site.acquires = site.reads() && acquires(access.order);
  site.releases = site.writes() && releases(access.order);
  site.result_used = site.acquires || fate != 0;
  site.tested = site.reads() && is_tested(access, fate);
  site.polls = access.polls;
  return site;
}

Distance reach_of(const Code& code, const Instruction& instruction) {
  if (const auto* access = instruction.as<Access>()) return access->is_mbarrier ? Distance::block : Distance::thread;
  if (instruction.is<compile::Barrier>())
    return is_block_barrier(code, instruction) ? Distance::thread : Distance::block;
  const auto* collective = instruction.as<compile::Collective>();
  return collective != nullptr && collective->kind == compile::Collective::Kind::sync ? Distance::warp
                                                                                      : Distance::thread;
}

}  // namespace

bool is_block_barrier(const Code& code, const Instruction& instruction) {
  const auto* barrier = instruction.as<compile::Barrier>();
  return barrier != nullptr && barrier->kind != compile::Barrier::Kind::arrive &&
         code.registers[instruction.sources[1]].constant == 0;
}

races::Fence describe_fence(const Instruction& fence) {
  const compile::Fence& action = *fence.as<compile::Fence>();
  return {fence.site, scope_of(action.scope), acquires(action.order), releases(action.order)};
}

races::Kernel describe_for_races(const Code& code) {
  const Fates fates(code);
  std::vector<races::Site> sites;
  sites.reserve(code.accesses.size());
  for (const Instruction* access : code.accesses) sites.push_back(describe_site(*access, fates));
  std::vector<races::Fence> fences;
  Distance meetings = code.uses_cluster ? Distance::device : Distance::thread;
  for (const compile::Block& block : code.blocks) {
    for (const Instruction& instruction : block.instructions) {
      if (instruction.is<compile::Fence>()) fences.push_back(describe_fence(instruction));
      meetings = std::max(meetings, reach_of(code, instruction));
    }
  }
  return {std::move(sites), fences, meetings};
}

}  // namespace warpsan::engine
