// The first pass over a module: all of it but the insides of function bodies and debug sections.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "ptx/module.h"
#include "ptx/parse/lexer.h"

namespace warpsan::ptx {

/// A parameter or result that was declared as `.reg`.
struct RegisterParameter {
  bool is_result = false;
  uint32_t index = 0;  ///< In Function::parameters or Function::results.
  uint32_t vector_width = 1;
};

/// What it takes to parse a body later.
struct Definition {
  Position body;  ///< At its `{`.
  std::vector<RegisterParameter> register_parameters;
};

struct SectionText {
  std::string_view name;  ///< ".debug_info"
  Position contents;      ///< At its `{`.
};

struct Outline {
  unsigned target = 0;
  bool is_for_debugging = false;
  std::vector<Variable> variables;
  std::vector<Function> functions;
  std::vector<Definition> definitions;  ///< Parallel to `functions`.
  std::unordered_map<std::string_view, size_t> variable_indices, function_indices;
  std::unordered_map<std::string_view, std::string_view> aliases;
  std::map<uint32_t, std::string> files;
  std::vector<SectionText> sections;

  const Variable* find_variable(std::string_view name) const;
  const Function* find_function(std::string_view name) const;
  bool has_dwarf() const;
};

/// The result points into `text`.
Outline parse_outline(const std::string& text);

}  // namespace warpsan::ptx
