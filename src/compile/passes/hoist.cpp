#include <algorithm>
#include <map>
#include <numeric>

#include "compile/passes/passes.h"

namespace warpsan::compile {
namespace {

Level level_of(const Code& code, const Instruction& instruction) {
  if (!instruction.is_pure() || instruction.is<Undefine>()) return Level::thread;
  if (const auto* special = instruction.as<ReadSpecial>()) {
    if (special->which < ReadSpecial::Which::block_index) return Level::launch;
    return special->which < ReadSpecial::Which::thread_index ? Level::block : Level::thread;
  }
  Level level = Level::launch;
  for (const Reg reg : instruction.sources) level = std::max(level, code.registers[reg].level);
  return level;
}

/// Equal for instructions that give the same results.
std::vector<uint64_t> value_key(const Instruction& instruction) {
  std::vector<uint64_t> key{instruction.action.index(), 0, 0};
  if (const auto* compute = instruction.as<Compute>()) {
    key[1] = reinterpret_cast<uintptr_t>(compute->handler);
    key[2] = compute->options;
  } else if (const auto* special = instruction.as<ReadSpecial>()) {
    key[1] = static_cast<uint64_t>(special->which);
    key[2] = special->component;
  } else if (const auto* parameter = instruction.as<ReadParameter>()) {
    key[1] = parameter->offset;
    key[2] = static_cast<uint64_t>(parameter->type);
  }
  key.insert(key.end(), instruction.sources.begin(), instruction.sources.end());
  return key;
}

class Hoister {
 public:
  explicit Hoister(Code& code) : code_(code), definitions_(code), replacement_(code.registers.size()) {
    std::iota(replacement_.begin(), replacement_.end(), 0);
  }

  void hoist_from(Block& block) {
    std::vector<Instruction> kept;
    for (Instruction& instruction : block.instructions) {
      for (Reg& reg : instruction.sources) reg = replacement_[reg];
      const Level level = level_of(code_, instruction);
      const auto is_set_once = [&](Reg reg) { return definitions_.is_set_once(reg); };
      if (level != Level::thread && std::ranges::all_of(instruction.results, is_set_once)) {
        hoist(std::move(instruction), level);
      } else {
        kept.push_back(std::move(instruction));
      }
    }
    block.instructions = std::move(kept);
  }

 private:
  void hoist(Instruction instruction, Level level) {
    const auto [known, is_new] = values_.try_emplace(value_key(instruction), instruction.results);
    for (size_t i = 0; i < instruction.results.size(); ++i) replacement_[instruction.results[i]] = known->second[i];
    if (!is_new) return;
    for (const Reg reg : instruction.results) code_.registers[reg].level = level;
    (level == Level::launch ? code_.launch_prologue : code_.block_prologue).push_back(std::move(instruction));
  }

  Code& code_;
  Definitions definitions_;
  std::vector<Reg> replacement_;
  std::map<std::vector<uint64_t>, std::vector<Reg>> values_;
};

}  // namespace

// One sweep is enough, since a register that is set once is set before it is read in the order of the blocks.
void hoist_invariants(Code& code) {
  Hoister hoister(code);
  for (Block& block : code.blocks) hoister.hoist_from(block);
}

}  // namespace warpsan::compile
