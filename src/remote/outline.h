// The functions and lines at which device code can stop.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ptx/module.h"

namespace warpsan::remote {

/// One that is only inlined has its own too.
struct FunctionOutline {
  std::string name;  ///< Mangled.
  std::string file;
  bool is_kernel = false;
  uint32_t head = 0;            ///< The line of its name, if that is known.
  uint32_t entry = 0;           ///< The line that runs first.
  std::vector<uint32_t> lines;  ///< Sorted. Empty without line information.

  void serialize(auto& archive) { archive(name, file, is_kernel, head, entry, lines); }
};

/// The function, and then those that the compiler has inlined into it.
std::vector<FunctionOutline> outline_of(const ptx::Module& module, const ptx::Function& function);

/// How many instructions at the start of a body only fetch its parameters.
uint32_t prologue_length(const ptx::Body& body);

}  // namespace warpsan::remote
