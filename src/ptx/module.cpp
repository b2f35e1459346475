#include "ptx/module.h"

#include <algorithm>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "ptx/debug_info/debug_sections.h"
#include "ptx/debug_info/dwarf.h"
#include "ptx/parse/body.h"
#include "ptx/parse/outline.h"
#include "ptx/source.h"

namespace warpsan::ptx {

bool Instruction::has(std::string_view modifier) const {
  return std::ranges::find(modifiers, modifier) != modifiers.end();
}

std::vector<Type> Instruction::types() const {
  std::vector<Type> found;
  for (const std::string_view modifier : modifiers) {
    if (const auto type = type_named(modifier)) found.push_back(*type);
  }
  return found;
}

Space Instruction::space() const {
  for (const std::string_view modifier : modifiers) {
    if (const auto space = space_named(modifier)) return *space;
  }
  return Space::generic;
}

struct Module::Contents {
  explicit Contents(std::string ptx) : text(std::move(ptx)), outline(parse_outline(text)) {}

  const DebugSections& debug_sections() {
    if (!sections) sections.emplace(outline.sections);
    return *sections;
  }

  DebugInfo& debug_info() {
    if (!dwarf) dwarf.emplace(debug_sections());
    return *dwarf;
  }

  std::vector<InlinedCall> inlined_calls(const Definition& definition) {
    if (!outline.has_dwarf()) return {};
    return debug_info().calls_inlined_into(definition);
  }

  /// The function's entry in `cache`, which is made from its definition on first use. Empty if it has no definition.
  template <typename T>
  const T& cached(std::unordered_map<size_t, T>& cache, const Function& function, const auto& make) {
    const std::scoped_lock lock(mutex);
    const size_t index = outline.function_indices.at(function.name);
    if (const auto entry = cache.find(index); entry != cache.end()) return entry->second;
    return cache[index] = outline.functions[index].is_defined ? make(outline.definitions[index]) : T{};
  }

  const std::string text;
  const Outline outline;

  std::mutex mutex;  ///< Guards all below.
  std::optional<DebugSections> sections;
  std::optional<DebugInfo> dwarf;
  std::unordered_map<size_t, Body> bodies;
  std::unordered_map<size_t, std::vector<SourceVariable>> source_variables;
  std::unordered_map<size_t, std::unique_ptr<SourceScope>> source_scopes;
};

Module::Module(std::string text) : contents_(std::make_unique<Contents>(std::move(text))) {}
Module::~Module() = default;

unsigned Module::target() const { return contents_->outline.target; }

bool Module::is_for_debugging() const { return contents_->outline.is_for_debugging; }
const std::vector<Variable>& Module::variables() const { return contents_->outline.variables; }
const std::vector<Function>& Module::functions() const { return contents_->outline.functions; }
const Variable* Module::find_variable(std::string_view name) const { return contents_->outline.find_variable(name); }
const Function* Module::find_function(std::string_view name) const { return contents_->outline.find_function(name); }

const Body& Module::body(const Function& function) const {
  const auto find_string = [this](std::string_view label, int64_t offset) {
    return contents_->debug_sections().string_at(label, offset);
  };
  return contents_->cached(contents_->bodies, function, [&](const Definition& definition) {
    return parse_body(function, definition, contents_->outline, find_string, contents_->inlined_calls(definition));
  });
}

std::string_view Module::file_path(uint32_t file) const {
  const auto entry = contents_->outline.files.find(file);
  return entry == contents_->outline.files.end() ? std::string_view() : entry->second;
}

const std::vector<SourceVariable>& Module::source_variables(const Function& function) const {
  return contents_->cached(contents_->source_variables, function, [this](const Definition& definition) {
    return contents_->debug_info().variables_of(definition);
  });
}

const SourceProgram& Module::source_program() const {
  const std::scoped_lock lock(contents_->mutex);
  return contents_->debug_info().program();
}

const SourceScope* Module::source_scope(const Function& function) const {
  const LabelIndices& labels = body(function).labels;
  const auto read = [&](const Definition& definition) { return contents_->debug_info().scope_of(definition, labels); };
  return contents_->cached(contents_->source_scopes, function, read).get();
}

}  // namespace warpsan::ptx
