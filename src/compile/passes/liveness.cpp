#include <algorithm>

#include "compile/passes/passes.h"

namespace warpsan::compile {
namespace {

using BlocksByRegister = std::vector<std::vector<BlockId>>;

void note(std::vector<BlockId>& blocks, BlockId block) {
  if (blocks.empty() || blocks.back() != block) blocks.push_back(block);
}

void spread_backwards(Code& code, const std::vector<std::vector<BlockId>>& incoming, Reg reg,
                      std::vector<BlockId> pending, const std::vector<BlockId>& setting) {
  while (!pending.empty()) {
    const BlockId id = pending.back();
    pending.pop_back();
    std::vector<Reg>& live_in = code.blocks[id].live_in;
    if (!live_in.empty() && live_in.back() == reg) continue;
    live_in.push_back(reg);
    for (const BlockId before : incoming[id]) {
      if (!std::ranges::binary_search(setting, before)) pending.push_back(before);
    }
  }
}

void remove_dead_instructions(Code& code, BlockId id, std::vector<BlockId>& live_in_block) {
  Block& block = code.blocks[id];
  const auto is_live = [&](Reg reg) { return live_in_block[reg] == id; };
  for (const BlockId successor : block.successors()) {
    for (const Reg reg : code.blocks[successor].live_in) live_in_block[reg] = id;
  }
  std::vector<Instruction> kept;
  for (; !block.instructions.empty(); block.instructions.pop_back()) {
    Instruction& instruction = block.instructions.back();
    std::vector<Reg>& results = instruction.results;
    if (instruction.is_pure() && std::ranges::none_of(results, is_live)) continue;
    const bool is_atomic = instruction.is<Access>() && instruction.as<Access>()->kind == findings::AccessKind::atomic;
    const bool last_is_optional = is_atomic ? results.size() == 1 : instruction.is<Collective>() && results.size() == 2;
    if (last_is_optional && !is_live(results.back())) results.pop_back();
    for (const Reg reg : results) live_in_block[reg] = kNone;
    for (const Reg reg : instruction.sources) live_in_block[reg] = id;
    kept.push_back(std::move(instruction));
  }
  std::ranges::reverse(kept);
  block.instructions = std::move(kept);
}

}  // namespace

Definitions::Definitions(const Code& code) : counts_(code.registers.size()), positions_(code.registers.size()) {
  for (BlockId id = 0; id < code.blocks.size(); ++id) {
    const auto& instructions = code.blocks[id].instructions;
    for (uint32_t index = 0; index < instructions.size(); ++index) {
      for (const Reg reg : instructions[index].results) {
        ++counts_[reg];
        positions_[reg] = {id, index};
      }
    }
  }
}

// Walks back from each use to the definitions, so the cost is the size of the answer.
void compute_liveness(Code& code) {
  BlocksByRegister reading(code.registers.size());
  BlocksByRegister setting(code.registers.size());
  for (BlockId id = 0; id < code.blocks.size(); ++id) {
    code.blocks[id].live_in.clear();
    for (const Instruction& instruction : code.blocks[id].instructions) {
      for (const Reg reg : instruction.sources) {
        const bool is_set_here = !setting[reg].empty() && setting[reg].back() == id;
        if (!is_set_here && code.registers[reg].level == Level::thread) note(reading[reg], id);
      }
      for (const Reg reg : instruction.results) note(setting[reg], id);
    }
  }
  const auto incoming = predecessors(code);
  for (Reg reg = 0; reg < code.registers.size(); ++reg) {
    spread_backwards(code, incoming, reg, std::move(reading[reg]), setting[reg]);
  }
}

void remove_dead_code(Code& code) {
  compute_liveness(code);
  std::vector<BlockId> live_in_block(code.registers.size(), kNone);
  // Backwards, with each block's live_in trimmed on the way, so that chains across blocks go in one sweep.
  for (BlockId id = code.blocks.size(); id-- > 0;) {
    remove_dead_instructions(code, id, live_in_block);
    std::erase_if(code.blocks[id].live_in, [&](Reg reg) { return live_in_block[reg] != id; });
  }
}

}  // namespace warpsan::compile
