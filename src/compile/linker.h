#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "memory/address_space.h"
#include "ptx/module.h"

namespace warpsan::compile {

struct FunctionRef {
  const ptx::Module* module = nullptr;
  const ptx::Function* function = nullptr;
};

/// Resolves names across modules, and gives their variables and functions addresses on one device.
class Linker {
 public:
  Linker(std::vector<std::shared_ptr<const ptx::Module>> modules, memory::AddressSpace& memory, int device);

  /// The definition that `name` stands for in `from`; with no `from`, any definition of that name.
  std::optional<FunctionRef> find_function(const ptx::Module* from, std::string_view name) const;
  const ptx::Variable* find_variable(const ptx::Module* from, std::string_view name) const;

  /// Of a variable in global or constant memory. It is allocated and initialised on first use.
  std::shared_ptr<memory::Allocation> storage(const ptx::Variable& variable);
  /// Before its first use, gives a variable the storage that it has on another device.
  void share(const ptx::Variable& variable, std::shared_ptr<memory::Allocation> allocation);
  uint64_t address_of(const ptx::Function& function);
  /// Null if no function has that address.
  const ptx::Function* function_at(uint64_t address) const;
  /// What an indirect call may reach.
  const std::vector<FunctionRef>& address_taken_functions();

  /// Memory whose bytes count as written. Throws ptx::ParseError if there is no room.
  std::shared_ptr<memory::Allocation> allocate(findings::ObjectKind kind, std::string_view name, uint64_t size);

 private:
  /// Leaves the addresses in its initialiser for later.
  std::shared_ptr<memory::Allocation> place(const ptx::Variable& variable);
  void relocate(const ptx::Variable& variable, memory::Allocation& allocation);

  std::vector<std::shared_ptr<const ptx::Module>> modules_;
  memory::AddressSpace& memory_;
  int device_;
  std::map<const ptx::Variable*, std::shared_ptr<memory::Allocation>> variables_;
  std::deque<const ptx::Variable*> unrelocated_;
  std::map<const ptx::Function*, uint64_t> function_addresses_;
  std::optional<std::vector<FunctionRef>> address_taken_;
};

}  // namespace warpsan::compile
