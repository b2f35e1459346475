// Optimised code often leaves a register unset on a path where its value is never used. Marking it late, and only on
// that path, keeps warps out of the slower mode that follows undefined values.
#include <algorithm>
#include <map>

#include "compile/passes/passes.h"

namespace warpsan::compile {
namespace {

bool contains(const std::vector<Reg>& registers, Reg reg) {
  return std::ranges::find(registers, reg) != registers.end();
}

class Placer {
 public:
  explicit Placer(Code& code) : code_(code) {
    for (const BlockId entry : code.entries()) {
      for (const Reg reg : code.blocks[entry].live_in) unset_[reg].entry = entry;
    }
    for (BlockId id = 0; id < code.blocks.size(); ++id) {
      for (const Instruction& instruction : code.blocks[id].instructions) note_mentions(id, instruction);
    }
  }

  void place_all() {
    for (const auto& [reg, unset] : unset_) place(reg, unset);
    for (auto& [edge, instructions] : on_edges_) split(edge.first, edge.second, std::move(instructions));
  }

 private:
  struct Unset {
    BlockId entry = 0;
    std::vector<BlockId> setting;
    SiteId first_mention = kNone;
  };

  void note_mentions(BlockId id, const Instruction& instruction) {
    for (const Reg reg : instruction.results) {
      if (const auto found = unset_.find(reg); found != unset_.end()) found->second.setting.push_back(id);
    }
    for (const Reg reg : instruction.sources) {
      const auto found = unset_.find(reg);
      if (found != unset_.end() && found->second.first_mention == kNone) found->second.first_mention = instruction.site;
    }
  }

  void place(Reg reg, const Unset& unset) {
    const std::vector<bool> maybe_set = code_.reachable_from(unset.setting);
    std::vector<bool> seen(code_.blocks.size());
    for (std::vector<BlockId> pending{unset.entry}; !pending.empty();) {
      const BlockId id = pending.back();
      pending.pop_back();
      auto& instructions = code_.blocks[id].instructions;
      const auto reader =
          std::ranges::find_if(instructions, [&](const auto& each) { return contains(each.sources, reg); });
      if (reader != instructions.end()) {
        instructions.insert(reader, {Undefine{}, {reg}, {}, reader->site});
        continue;
      }
      for (const BlockId successor : code_.blocks[id].successors()) {
        if (seen[successor] || !std::ranges::binary_search(code_.blocks[successor].live_in, reg)) continue;
        if (maybe_set[successor]) {
          on_edges_[{id, successor}].push_back({Undefine{}, {reg}, {}, unset.first_mention});
        } else {
          seen[successor] = true;
          pending.push_back(successor);
        }
      }
    }
  }

  void split(BlockId from, BlockId to, std::vector<Instruction> instructions) {
    Block& before = code_.blocks[from];
    instructions.push_back({Jump{}, {}, {}, before.instructions.back().site});
    if (before.next == to) before.next = code_.blocks.size();
    if (before.taken == to) before.taken = code_.blocks.size();
    code_.blocks.push_back({.instructions = std::move(instructions), .next = to});
  }

  Code& code_;
  std::map<Reg, Unset> unset_;
  std::map<std::pair<BlockId, BlockId>, std::vector<Instruction>> on_edges_;
};

}  // namespace

void define_unset_registers(Code& code) {
  compute_liveness(code);
  Placer(code).place_all();
  order_blocks(code);
}

}  // namespace warpsan::compile
