#include "engine/program.h"

#include <map>

#include "compile/compile.h"
#include "engine/kernel.h"

namespace warpsan::engine {

struct Program::State {
  memory::AddressSpace& memory;
  compile::Linker linker;
  std::map<const ptx::Function*, std::unique_ptr<Kernel>> kernels;
};

Program::Program(std::vector<std::shared_ptr<const ptx::Module>> modules, memory::AddressSpace& memory, int device)
    : state_(new State{memory, compile::Linker(std::move(modules), memory, device)}) {}

Program::~Program() = default;

Kernel* Program::find_kernel(std::string_view name) {
  const auto found = state_->linker.find_function(nullptr, name);
  if (!found || !found->function->is_kernel) return nullptr;
  std::unique_ptr<Kernel>& kernel = state_->kernels[found->function];
  if (!kernel) {
    kernel = std::make_unique<Kernel>(compile::compile(*found, state_->linker), *found->function, *found->module,
                                      state_->memory);
    kernel->linker = &state_->linker;
  }
  return kernel.get();
}

std::string_view Program::kernel_at(uint64_t address) const {
  const ptx::Function* function = state_->linker.function_at(address);
  return function != nullptr && function->is_kernel ? function->name : std::string_view{};
}

std::shared_ptr<memory::Allocation> Program::find_variable(std::string_view name) const {
  const ptx::Variable* variable = state_->linker.find_variable(nullptr, name);
  if (variable == nullptr || variable->space == ptx::Space::shared) return nullptr;
  return state_->linker.storage(*variable);
}

void Program::share_variable(std::string_view name, std::shared_ptr<memory::Allocation> storage) {
  const ptx::Variable* variable = state_->linker.find_variable(nullptr, name);
  if (variable != nullptr) state_->linker.share(*variable, std::move(storage));
}

}  // namespace warpsan::engine
