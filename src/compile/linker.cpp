#include "compile/linker.h"

#include <algorithm>
#include <cstring>
#include <set>
#include <string>

#include "compile/address_layout.h"

namespace warpsan::compile {
namespace {

findings::ObjectKind kind_of(const ptx::Variable& variable) {
  if (variable.managed) return findings::ObjectKind::managed;
  return variable.space == ptx::Space::constant ? findings::ObjectKind::constant_variable
                                                : findings::ObjectKind::global_variable;
}

/// The names that a module's initialisers and `mov`s take the address of.
std::set<std::string_view> addressed_names(const ptx::Module& module) {
  std::set<std::string_view> names;
  for (const ptx::Variable& variable : module.variables()) {
    for (const ptx::Relocation& relocation : variable.relocations) names.insert(relocation.symbol);
  }
  for (const ptx::Function& function : module.functions()) {
    if (!function.is_defined) continue;
    for (const ptx::Instruction& instruction : module.body(function).instructions) {
      if (instruction.opcode == "call") continue;
      for (const ptx::Operand& operand : instruction.operands) {
        if (operand.kind == ptx::Operand::Kind::symbol) names.insert(operand.name);
      }
    }
  }
  return names;
}

}  // namespace

Linker::Linker(std::vector<std::shared_ptr<const ptx::Module>> modules, memory::AddressSpace& memory, int device)
    : modules_(std::move(modules)), memory_(memory), device_(device) {}

std::optional<FunctionRef> Linker::find_function(const ptx::Module* from, std::string_view name) const {
  std::optional<FunctionRef> best;
  for (const auto& module : modules_) {
    const ptx::Function* function = module->find_function(name);
    if (function == nullptr || !function->is_defined) continue;
    const bool is_private = function->linkage == ptx::Linkage::internal;
    if (is_private && module.get() == from) return FunctionRef{from, function};
    if (is_private && from != nullptr) continue;
    if (!best || function->linkage == ptx::Linkage::visible) best = {module.get(), function};
  }
  return best;
}

const ptx::Variable* Linker::find_variable(const ptx::Module* from, std::string_view name) const {
  const ptx::Variable* best = nullptr;
  for (const auto& module : modules_) {
    const ptx::Variable* variable = module->find_variable(name);
    if (variable == nullptr) continue;
    const bool is_dynamic_shared = variable->space == ptx::Space::shared && variable->size == 0;
    const bool is_private = variable->linkage == ptx::Linkage::internal || is_dynamic_shared;
    if (is_private && module.get() == from) return variable;
    if ((is_private && from != nullptr) || variable->linkage == ptx::Linkage::external) continue;
    if (best == nullptr || variable->linkage == ptx::Linkage::visible) best = variable;
  }
  return best;
}

std::shared_ptr<memory::Allocation> Linker::allocate(findings::ObjectKind kind, std::string_view name, uint64_t size) {
  auto allocation = memory_.allocate({.kind = kind, .size = size, .name = std::string(name), .device = device_});
  if (!allocation)
    throw ptx::ParseError(0,
                          "there is no room for the " + std::to_string(size) + " bytes of `" + std::string(name) + "`");
  return allocation;
}

std::shared_ptr<memory::Allocation> Linker::place(const ptx::Variable& variable) {
  if (const auto known = variables_.find(&variable); known != variables_.end()) return known->second;
  auto allocation = variables_[&variable] = allocate(kind_of(variable), variable.name, variable.size);
  std::copy_n(variable.initial.begin(), std::min<uint64_t>(variable.initial.size(), variable.size),
              reinterpret_cast<uint8_t*>(allocation->data));
  if (!variable.relocations.empty()) unrelocated_.push_back(&variable);
  return allocation;
}

// With no recursion, as initialisers may link variables into a list of any length.
std::shared_ptr<memory::Allocation> Linker::storage(const ptx::Variable& variable) {
  auto allocation = place(variable);
  for (; !unrelocated_.empty(); unrelocated_.pop_front())
    relocate(*unrelocated_.front(), *variables_.at(unrelocated_.front()));
  return allocation;
}

void Linker::share(const ptx::Variable& variable, std::shared_ptr<memory::Allocation> allocation) {
  variables_[&variable] = std::move(allocation);
}

void Linker::relocate(const ptx::Variable& variable, memory::Allocation& allocation) {
  const auto owner = std::ranges::find_if(
      modules_, [&](const auto& module) { return module->find_variable(variable.name) == &variable; });
  const ptx::Module* from = owner != modules_.end() ? owner->get() : nullptr;
  for (const ptx::Relocation& relocation : variable.relocations) {
    // An unresolved name stays null, and is reported if it is ever used.
    uint64_t address = 0;
    if (const ptx::Variable* target = find_variable(from, relocation.symbol)) {
      address = place(*target)->address + relocation.addend;
    } else if (const auto function = find_function(from, relocation.symbol)) {
      address = address_of(*function->function);
    }
    address >>= 8 * relocation.first_byte;
    if (relocation.offset + relocation.bytes > variable.size) continue;
    std::memcpy(allocation.data + relocation.offset, &address, relocation.bytes);
  }
}

uint64_t Linker::address_of(const ptx::Function& function) {
  // Even, because the low bit of a pointer to a member function marks it as virtual.
  const uint64_t fresh = window_base(Window::function) + 16 * function_addresses_.size();
  return function_addresses_.try_emplace(&function, fresh).first->second;
}

const ptx::Function* Linker::function_at(uint64_t address) const {
  const auto found =
      std::ranges::find_if(function_addresses_, [&](const auto& each) { return each.second == address; });
  return found != function_addresses_.end() ? found->first : nullptr;
}

const std::vector<FunctionRef>& Linker::address_taken_functions() {
  if (address_taken_) return *address_taken_;
  std::vector<FunctionRef> functions;
  for (const auto& module : modules_) {
    for (const std::string_view name : addressed_names(*module)) {
      const auto found = find_function(module.get(), name);
      if (found && !found->function->is_kernel) functions.push_back(*found);
    }
  }
  return address_taken_.emplace(std::move(functions));
}

}  // namespace warpsan::compile
