#pragma once

#include <initializer_list>
#include <optional>
#include <string_view>
#include <utility>

#include "ptx/module.h"

namespace warpsan::compile {

/// The value that goes with the first of these modifiers that the instruction has.
template <class T>
std::optional<T> choose(const ptx::Instruction& instruction,
                        std::initializer_list<std::pair<std::string_view, T>> choices) {
  for (const auto& [modifier, value] : choices) {
    if (instruction.has(modifier)) return value;
  }
  return std::nullopt;
}

}  // namespace warpsan::compile
