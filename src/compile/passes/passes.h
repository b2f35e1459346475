// The steps from lowered code to code that can run, in the order in which compile.cpp takes them.
// No pass removes, merges or moves a memory access: each is still checked where the program makes it.
#pragma once

#include <vector>

#include "compile/code.h"

namespace warpsan::compile {

/// Only for code with notes: each note of a source variable then has that register as its result too.
void expose_variables(Code& code);

/// Skips empty blocks, merges straight runs, drops what cannot be reached, and orders the rest so that a block comes
/// after all that can lead to it, other than round a loop. Lanes that take the lowest position first then meet again.
void order_blocks(Code& code);

/// Fills in Block::live_in.
void compute_liveness(Code& code);

void remove_dead_code(Code& code);

/// Inserts an `Undefine` on every path that reads a register before setting it, as late as possible. From here on, a
/// register with one definition is in SSA form.
void define_unset_registers(Code& code);

void propagate_copies(Code& code);

/// Moves what is the same for a launch or for a block into the prologues.
void hoist_invariants(Code& code);

/// Splits each address into a shared base and a scaled index, and gives accesses with one index one `Locate`.
void locate_addresses(Code& code);

/// Sets Block::heads_polling_loop and Access::polls.
void find_polling_loops(Code& code);

/// Sets Register::slot.
void allocate_registers(Code& code);

/// Where each register is set.
class Definitions {
 public:
  struct Position {
    BlockId block = kNone;
    uint32_t index = 0;
  };

  explicit Definitions(const Code& code);

  /// Whether it is a constant, is hoisted, or is set in just one place.
  bool never_changes(Reg reg) const { return reg >= counts_.size() || counts_[reg] <= 1; }
  bool is_set_once(Reg reg) const { return reg < counts_.size() && counts_[reg] == 1; }
  Position position(Reg reg) const { return positions_[reg]; }

 private:
  std::vector<uint32_t> counts_;
  std::vector<Position> positions_;
};

std::vector<std::vector<BlockId>> predecessors(const Code& code);

}  // namespace warpsan::compile
