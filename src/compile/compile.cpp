#include "compile/compile.h"

#include <map>
#include <stdexcept>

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

/// Notes may change the order of the blocks, but not that of one site's accesses.
void number_accesses_like(Code& code, const Code& plain) {
  std::multimap<SiteId, uint32_t> numbers;
  for (const Instruction* each : plain.accesses) numbers.emplace(each->site, each->as<Access>()->index);
  code.accesses.resize(plain.accesses.size());
  for (Block& block : code.blocks) {
    for (Instruction& instruction : block.instructions) {
      auto* access = instruction.as<Access>();
      if (access == nullptr) continue;
      const auto same = numbers.lower_bound(instruction.site);
      if (same == numbers.end() || same->first != instruction.site)
        throw std::logic_error("notes have added an access");
      access->index = numbers.extract(same).mapped();
      code.accesses[access->index] = &instruction;
    }
  }
  if (!numbers.empty()) throw std::logic_error("notes have removed an access");
}

void optimise(Code& code) {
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
}

}  // namespace

Code compile(FunctionRef kernel, Linker& linker) {
  Code code = lower(kernel, linker);
  optimise(code);
  number_accesses(code);
  return code;
}

Code compile_with_notes(const Code& plain, Linker& linker) {
  Code code = lower({plain.contexts.front().module, plain.contexts.front().function}, linker, true);
  expose_variables(code);
  optimise(code);
  number_accesses_like(code, plain);
  return code;
}

}  // namespace warpsan::compile
