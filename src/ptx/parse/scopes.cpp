#include "ptx/parse/scopes.h"

#include <charconv>
#include <string>
#include <utility>

namespace warpsan::ptx {

void Scopes::open() {
  scopes_.push_back({.parent = current_});
  current_ = static_cast<uint32_t>(scopes_.size() - 1);
}

void Scopes::close() { current_ = scopes_[current_].parent; }

void Scopes::declare_register(std::string_view name, RegisterShape shape) {
  scopes_[current_].names[name] = {.shape = shape};
}

void Scopes::declare_register_range(std::string_view prefix, uint32_t count, RegisterShape shape) {
  scopes_[current_].ranges[prefix] = {count, shape};
}

void Scopes::declare_memory(std::string_view name, Operand::Kind kind, uint32_t index) {
  scopes_[current_].names[name] = {.kind = kind, .index = index};
}

bool Scopes::declare_label(std::string_view name, Label label) {
  label.scope = current_;
  return scopes_[current_].labels.try_emplace(name, std::move(label)).second;
}

std::optional<Operand> Scopes::find(std::string_view name) {
  for (uint32_t scope = current_;; scope = scopes_[scope].parent) {
    if (Declared* declared = find_in(scopes_[scope], name)) return operand_for(name, *declared);
    if (scope == 0) return std::nullopt;
  }
}

const Scopes::Label* Scopes::find_label(std::string_view name, uint32_t scope) const {
  for (;; scope = scopes_[scope].parent) {
    const auto& labels = scopes_[scope].labels;
    if (const auto entry = labels.find(name); entry != labels.end()) return &entry->second;
    if (scope == 0) return nullptr;
  }
}

LabelIndices Scopes::code_labels() const {
  LabelIndices indices;
  for (const Scope& scope : scopes_) {
    for (const auto& [name, label] : scope.labels) {
      if (label.kind == Label::Kind::code) indices[name] = label.instruction;
    }
  }
  return indices;
}

Scopes::Declared* Scopes::find_in(Scope& scope, std::string_view name) {
  if (const auto entry = scope.names.find(name); entry != scope.names.end()) return &entry->second;
  // A prefix may itself end in digits, so `%r12` could come from `%r1<3>` as well as from `%r<13>`.
  constexpr size_t kMostDigits = 10;
  for (size_t digits = 1; digits <= kMostDigits && digits < name.size(); ++digits) {
    const std::string_view prefix = name.substr(0, name.size() - digits);
    const std::string_view suffix = name.substr(prefix.size());
    uint64_t number = 0;
    if (std::from_chars(suffix.begin(), suffix.end(), number).ec != std::errc()) break;
    if (digits > 1 && suffix.front() == '0') continue;
    const auto range = scope.ranges.find(prefix);
    if (range != scope.ranges.end() && number < range->second.count) {
      return &(scope.names[name] = {.shape = range->second.shape});
    }
  }
  return nullptr;
}

Operand Scopes::operand_for(std::string_view name, Declared& declared) {
  if (declared.shape.type == Type::b128) declared.shape = {Type::b64, 2};
  if (!declared.index) declared.index = add_registers(name, declared.shape);
  if (declared.shape.vector_width == 1) return {.kind = declared.kind, .index = *declared.index};
  Operand vector{.kind = Operand::Kind::vector};
  for (uint32_t i = 0; i < declared.shape.vector_width; ++i) {
    vector.elements.push_back({.kind = Operand::Kind::reg, .index = *declared.index + i});
  }
  return vector;
}

uint32_t Scopes::add_registers(std::string_view name, RegisterShape shape) {
  constexpr std::string_view kElementNames = "xyzw4567";
  const auto first = static_cast<uint32_t>(registers_.size());
  for (uint32_t i = 0; i < shape.vector_width; ++i) {
    std::string full_name(name);
    if (shape.vector_width > 1) full_name += {'.', kElementNames[i]};
    registers_.push_back({std::move(full_name), shape.type});
  }
  return first;
}

}  // namespace warpsan::ptx
