#include "compile/compile.h"

#include "compile/lower/lowering.h"
#include "compile/passes/passes.h"

namespace warpsan::compile {
namespace {

void number_accesses(Code& code) {
  for (Block& block : code.blocks) {
    for (Instruction& instruction : block.instructions) {
      if (auto* access = instruction.as<Access>()) {
        access->index = code.accesses.size();
        code.accesses.push_back(&instruction);
      }
    }
  }
}

}  // namespace

Code compile(FunctionRef kernel, Linker& linker) {
  Code code = lower(kernel, linker);
  order_blocks(code);
  remove_dead_code(code);
  define_unset_registers(code);
  propagate_copies(code);
  hoist_invariants(code);
  locate_addresses(code);
  hoist_invariants(code);
  remove_dead_code(code);
  order_blocks(code);
  find_polling_loops(code);
  allocate_registers(code);
  number_accesses(code);
  return code;
}

}  // namespace warpsan::compile
