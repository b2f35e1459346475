#include "engine/sync/uneven_loops.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "compile/passes/passes.h"

namespace warpsan::engine {
namespace {

using compile::BlockId;
using compile::Code;
using compile::Instruction;
using compile::Reg;

bool reads_thread_index(const Instruction& instruction) {
  using enum compile::ReadSpecial::Which;
  const auto* special = instruction.as<compile::ReadSpecial>();
  return special != nullptr && (special->which == thread_index || special->which == lane || special->which == warp);
}

/// For each register, whether it is computed from the thread's index, or loaded from an address that is.
std::vector<bool> find_varying_registers(const Code& code) {
  std::vector<bool> varies(code.registers.size());
  const auto is_varying = [&](Reg reg) -> bool { return varies[reg]; };
  for (bool changed = true; std::exchange(changed, false);) {
    for (const compile::Block& block : code.blocks) {
      for (const Instruction& each : block.instructions) {
        // All the threads that meet may well get one result.
        if (each.is<compile::Barrier>() || each.is<compile::Collective>()) continue;
        if (!reads_thread_index(each) && std::ranges::none_of(each.sources, is_varying)) continue;
        for (const Reg result : each.results) {
          changed |= !varies[result];
          varies[result] = true;
        }
      }
    }
  }
  return varies;
}

/// The blocks that can reach `target`.
std::vector<bool> leading_to(const Code& code, BlockId target) {
  const auto incoming = compile::predecessors(code);
  std::vector<bool> leads(code.blocks.size());
  for (std::vector<BlockId> pending{target}; !pending.empty();) {
    const BlockId block = pending.back();
    pending.pop_back();
    if (leads[block]) continue;
    leads[block] = true;
    pending.insert(pending.end(), incoming[block].begin(), incoming[block].end());
  }
  return leads;
}

/// The blocks in loops round `inside` that end in a branch on a varying register.
std::vector<BlockId> varying_branches_round(const Code& code, BlockId inside) {
  const std::vector<bool> varies = find_varying_registers(code);
  const std::vector<bool> before = leading_to(code, inside);
  const std::vector<bool> after = code.reachable_from({inside});
  std::vector<BlockId> branches;
  for (BlockId id = 0; id < code.blocks.size(); ++id) {
    const Instruction& last = code.blocks[id].instructions.back();
    if (before[id] && after[id] && last.is<compile::Branch>() && varies[last.sources[0]]) branches.push_back(id);
  }
  return branches;
}

/// Whether, in the straight run of blocks from `start`, one is `target`.
bool runs_into(const Code& code, BlockId start, BlockId target) {
  for (BlockId block = start; block != target; block = code.blocks[block].next) {
    const compile::Block& each = code.blocks[block];
    if (each.taken != compile::kNone || each.next == compile::kNone || each.next <= block) return false;
  }
  return true;
}

}  // namespace

bool threads_leave_loop_apart(const Code& code, BlockId inside, BlockId beyond) {
  const std::vector<bool> stays = leading_to(code, inside);
  const std::vector<bool> goes_on = leading_to(code, beyond);
  const auto leaves = [&](BlockId target) { return !stays[target] && goes_on[target]; };
  return std::ranges::any_of(varying_branches_round(code, inside), [&](BlockId branch) {
    return leaves(code.blocks[branch].taken) || leaves(code.blocks[branch].next);
  });
}

bool threads_skip_in_loop(const Code& code, BlockId inside) {
  const auto guards = [&](BlockId body, BlockId join) {
    return runs_into(code, body, inside) && runs_into(code, code.blocks[inside].next, join);
  };
  return std::ranges::any_of(varying_branches_round(code, inside), [&](BlockId branch) {
    const compile::Block& block = code.blocks[branch];
    return branch < inside && ((block.taken > inside && guards(block.next, block.taken)) ||
                               (block.next > inside && guards(block.taken, block.next)));
  });
}

}  // namespace warpsan::engine
