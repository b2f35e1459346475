#pragma once

#include <gmock/gmock.h>

#include <string>

#include "ptx/module.h"

namespace warpsan::ptx {

/// A module whose kernel `k` has the statements given, after some registers. They start on line 1.
struct Parsed {
  explicit Parsed(const std::string& statements, const std::string& declarations = "")
      : module(".entry k(.param .u64 in) { .reg .b32 %r<20>; .reg .b64 %rd<20>; .reg .pred p, q; " + statements +
               "\n}\n" + declarations),
        body(module.body(*module.find_function("k"))) {}

  const Operand& operand(size_t instruction, size_t index) const {
    return body.instructions.at(instruction).operands.at(index);
  }

  std::string name_of(const Operand& operand) const {
    EXPECT_EQ(operand.kind, Operand::Kind::reg);
    return body.registers.at(operand.index).name;
  }

  Module module;
  const Body& body;
};

/// Parses everything in `text`, and returns "LINE: MESSAGE" for its error, if it has one.
inline std::string error_in(const std::string& text) {
  try {
    const Module module(text);
    for (const Function& function : module.functions()) {
      module.body(function);
      module.source_variables(function);
    }
  } catch (const ParseError& error) {
    return std::to_string(error.line) + ": " + error.what();
  }
  return "";
}

/// The instruction's location, then each one that it was inlined at: "inner@8 outer@9 @18".
inline std::string frames_of(const Body& body, const Instruction& instruction) {
  std::string frames;
  for (auto index = instruction.location; index; index = body.locations.at(*index).inlined_at) {
    const Location& location = body.locations.at(*index);
    frames += (frames.empty() ? "" : " ") + std::string(location.function) + "@" + std::to_string(location.line);
  }
  return frames;
}

}  // namespace warpsan::ptx
