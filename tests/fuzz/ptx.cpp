// PTX text: its declarations, bodies and DWARF, and each kernel through lowering and the passes.
#include "compile/compile.h"
#include "ptx_mutator.h"

namespace warpsan {
namespace {

void unless_refused(const auto& read) {
  try {
    read();
  } catch (const ptx::ParseError& error) {
    touch(error.what());
  }
}

void load(std::string text) {
  static memory::AddressSpace memory;
  const auto module = std::make_shared<const ptx::Module>(std::move(text));
  compile::Linker linker({module}, memory, 0);
  unless_refused([&] { module->source_program(); });
  for (const ptx::Function& function : module->functions()) {
    unless_refused([&] { module->source_scope(function); });
    unless_refused([&] { module->source_variables(function); });
    unless_refused([&] {
      for (const ptx::Location& location : module->body(function).locations) touch(location.function);
      if (function.is_kernel && function.is_defined) compile::compile({module.get(), &function}, linker);
    });
  }
  for (const auto& allocation : memory.live_allocations()) memory.release(*allocation, {});
}

}  // namespace
}  // namespace warpsan

int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  warpsan::unless_refused([&] { warpsan::load({data, size}); });
  return 0;
}

size_t LLVMFuzzerCustomMutator(char* data, size_t size, size_t capacity, unsigned seed) {
  return mutate_ptx(data, size, capacity, seed);
}
