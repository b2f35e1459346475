// nvcc turns `if (t == 0) sum += s;` into a load by every thread and a select. Such a load races only in the lanes that
// go on to select its value, so its check is put off until the select.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "compile/code.h"

namespace warpsan::engine {

/// An instruction lets the value of a load through in the lanes where `condition` is `passes_if`.
struct Gate {
  uint32_t access = 0;
  compile::Reg condition = 0;
  bool passes_if = true;
};

struct Speculation {
  explicit Speculation(const compile::Code& code);

  std::vector<bool> is_speculative;  ///< For each access: whether every use of its value is behind a gate.
  std::unordered_map<const compile::Instruction*, std::vector<Gate>> gates;
};

}  // namespace warpsan::engine
