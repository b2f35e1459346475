// The code of captures, loaded on the emulator, and what it says of the memory that a kernel can reach.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "capture/capture.h"
#include "engine/program.h"
#include "replay/heap.h"

namespace warpsan::replay {

struct Outline {
  engine::Kernel* kernel = nullptr;
  /// Some address comes out of memory. If none does, no word of a buffer is taken for a pointer.
  bool follows_pointers = false;
  std::set<uint64_t> address_parameters;  ///< The offsets of those that some access starts from.
  std::set<std::string> variables;        ///< Those that it names.
  bool uses_heap = false;
  /// A GPU's assembler or its approximations may give other last digits than the emulator.
  bool may_round_otherwise = false;
};

/// Members throw Obstructed.
class LoadedCode {
 public:
  LoadedCode(const capture::Code& code, memory::AddressSpace& memory);

  const Outline& outline(const std::string& kernel);
  /// Those in global and constant memory whose contents mean the same on a GPU: not tables of functions.
  std::vector<findings::Object> variables() const;
  std::shared_ptr<memory::Allocation> storage_of(const std::string& variable) const;

 private:
  std::vector<std::shared_ptr<const ptx::Module>> modules_;
  engine::Program program_;
  std::map<std::string, Outline> outlines_;
};

/// Kernels are kept from one replay to the next, with their machine code.
class Programs {
 public:
  LoadedCode& load(const capture::Code& code) { return loaded_.try_emplace(code, code, memory).first->second; }

  memory::AddressSpace memory{memory::AddressSpace::Placement::unusual};
  Heap heap{memory};

 private:
  std::map<capture::Code, LoadedCode> loaded_;
};

}  // namespace warpsan::replay
