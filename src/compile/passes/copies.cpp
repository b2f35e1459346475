// Lowering copies every result and argument, and -G code copies still more. Most of those go here.
#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "compile/passes/passes.h"

namespace warpsan::compile {
namespace {

using Algebra = Compute::Algebra;

std::vector<uint32_t> count_uses(const Code& code) {
  std::vector<uint32_t> uses(code.registers.size());
  for (const Block& block : code.blocks) {
    for (const Instruction& instruction : block.instructions) {
      for (const Reg reg : instruction.sources) ++uses[reg];
    }
  }
  return uses;
}

/// Where both sides of a copy never change, readers of the one can read the other.
void replace_fixed_copies(Code& code) {
  const Definitions definitions(code);
  std::vector<Reg> replacement(code.registers.size());
  std::iota(replacement.begin(), replacement.end(), 0);
  for (Block& block : code.blocks) {
    for (Instruction& instruction : block.instructions) {
      for (Reg& reg : instruction.sources) reg = replacement[reg];
      if (instruction.algebra() == Algebra::copy && definitions.is_set_once(instruction.results[0]) &&
          definitions.never_changes(instruction.sources[0])) {
        replacement[instruction.results[0]] = instruction.sources[0];
      }
    }
  }
}

/// Within a block the same holds for any copy, until either side is set again.
void replace_local_copies(Code& code) {
  struct Copy {
    Reg of = kNone;
    uint32_t time = 0;
  };
  std::vector<Copy> copies(code.registers.size());
  std::vector<uint32_t> set_at(code.registers.size());
  uint32_t now = 0;
  for (Block& block : code.blocks) {
    const uint32_t start = now;
    for (Instruction& instruction : block.instructions) {
      ++now;
      const bool is_in_place = instruction.is<Note>() && !instruction.results.empty();
      for (Reg& reg : instruction.sources) {
        const Copy copy = copies[reg];
        if (!is_in_place && copy.time > start && copy.time == set_at[reg] && set_at[copy.of] < copy.time) reg = copy.of;
      }
      for (const Reg reg : instruction.results) set_at[reg] = now;
      if (instruction.algebra() == Algebra::copy) copies[instruction.results[0]] = {instruction.sources[0], now};
    }
  }
}

/// It can be hoisted only while it has its register to itself.
bool is_input(const Instruction& instruction) {
  return instruction.is<ReadParameter>() || instruction.is<ReadSpecial>();
}

/// Turns `t = f(); ...; x = t` into `x = f(); ...`, where t is only used in this block and x is untouched in between.
void retarget_temporaries(Code& code) {
  const Definitions definitions(code);
  const std::vector<uint32_t> uses = count_uses(code);
  for (BlockId id = 0; id < code.blocks.size(); ++id) {
    auto& instructions = code.blocks[id].instructions;
    std::unordered_map<Reg, uint32_t> last_touched;
    for (uint32_t index = 0; index < instructions.size(); ++index) {
      Instruction& instruction = instructions[index];
      if (instruction.algebra() == Algebra::copy) {
        const Reg to = instruction.results[0];
        const Reg from = instruction.sources[0];
        const auto made = definitions.position(from);
        if (definitions.is_set_once(from) && uses[from] == 1 && made.block == id && last_touched[to] <= made.index &&
            std::ranges::count(instructions[made.index].results, to) == 0 && !is_input(instructions[made.index])) {
          std::ranges::replace(instructions[made.index].results, from, to);
          instruction.sources[0] = to;
        }
      }
      for (const Reg reg : instruction.sources) last_touched[reg] = index;
      for (const Reg reg : instruction.results) last_touched[reg] = index;
    }
    std::erase_if(instructions, [](const Instruction& instruction) {
      return instruction.algebra() == Algebra::copy && instruction.results == instruction.sources;
    });
  }
}

void fold_negated_branches(Code& code) {
  const Definitions definitions(code);
  for (Block& block : code.blocks) {
    if (!block.instructions.back().is<Branch>()) continue;
    for (Reg& predicate = block.instructions.back().sources[0]; definitions.is_set_once(predicate);) {
      const auto made = definitions.position(predicate);
      const Instruction& maker = code.blocks[made.block].instructions[made.index];
      if (maker.algebra() != Algebra::negate_predicate || !definitions.never_changes(maker.sources[0])) break;
      predicate = maker.sources[0];
      std::swap(block.next, block.taken);
    }
  }
}

}  // namespace

void propagate_copies(Code& code) {
  retarget_temporaries(code);
  replace_fixed_copies(code);
  replace_local_copies(code);
  fold_negated_branches(code);
  remove_dead_code(code);
  retarget_temporaries(code);
}

}  // namespace warpsan::compile
