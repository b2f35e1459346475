#include "values/variables.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <tuple>

#include "support/symbols.h"
#include "values/expression.h"
#include "values/names.h"
#include "values/number.h"
#include "values/printing.h"
#include "values/storage.h"
#include "values/tokens.h"

namespace warpsan::values {
namespace {

/// The compiler's and the toolkit's own, which nobody asked to see.
bool is_hidden(std::string_view name) {
  return name.starts_with("__") || name.starts_with("cuda::") || name.starts_with("thrust::") ||
         name.find(" for ") != std::string_view::npos;  // "vtable for Shape"
}

std::vector<NamedValue> in_scope(bool wants_parameters, const StoppedThread& thread) {
  std::vector<NamedValue> found;
  for (const Scope::Variable& variable : thread.scope().variables()) {
    if (variable.object->is_parameter == wants_parameters && !variable.object->name.starts_with("__T"))
      found.push_back({variable.object->name, value_of(variable, thread)});
  }
  return found;
}

std::vector<NamedValue> statics(bool wants_own, const StoppedThread& thread) {
  const Scope& scope = thread.scope();
  std::vector<NamedValue> found;
  const auto add = [&](const std::string& name, std::string_view symbol, const auto& make_value) {
    if (is_hidden(name) || (wants_own ? !is_own_static(symbol, scope) : symbol.starts_with("_ZZ"))) return;
    if (Value value = make_value(); !value.is_optimised_out) found.push_back({name, std::move(value)});
  };
  if (scope.source() != nullptr) {
    for (const ptx::SourceObject& global : scope.module().source_program().globals)
      add(global.name, symbol_of(global), [&] { return value_of_global(global, thread); });
  } else {
    for (const ptx::Variable* variable : ptx_variables(scope))
      add(variable_name(variable->name), variable->name, [&] { return value_of(*variable, thread); });
  }
  return found;
}

/// What has the children of `value`: itself, or the struct or array that it refers to.
std::optional<Value> parent_in(const Value& value, const StoppedThread& thread) try {
  Value parent = referent(value, thread);
  if (parent.is_optimised_out) return std::nullopt;
  const SourceType& type = *stripped(parent.type);
  if (type.kind != TypeKind::pointer) return is_scalar(type) ? std::nullopt : std::optional(parent);
  if (address_in(parent, thread) == 0 || size_of(type.target) == 0) return std::nullopt;
  return has_members(*stripped(type.target)) && !is_scalar(*stripped(type.target)) ? pointee(parent, thread) : parent;
} catch (const Error&) {
  return std::nullopt;
}

uint64_t count_in(const SourceType& type) {
  if (type.kind == TypeKind::pointer) return 1;
  return type.kind == TypeKind::array ? type.count : type.members.size();
}

NamedValue child_of(const Value& parent, uint64_t index, const StoppedThread& thread) {
  const SourceType& type = *stripped(parent.type);
  if (type.kind == TypeKind::pointer) return {"*", pointee(parent, thread)};
  if (type.kind == TypeKind::array)
    return {fmt::format("[{}]", index), element_of(parent, static_cast<int64_t>(index))};
  const ptx::SourceMember& member = type.members[index];
  return {member.name.empty() ? "<" + type_name(*member.type) + ">" : member.name, member_of(parent, member)};
}

/// The postfix expression at the end of `text`, such as `a.b[i + 1]`.
std::string_view last_operand(std::string_view text) {
  size_t start = text.size();
  for (int depth = 0; start > 0; --start) {
    const char letter = text[start - 1];
    if (letter == ')' || letter == ']') ++depth;
    const bool is_arrow = text.substr(0, start).ends_with("->") || text.substr(start - 1).starts_with("->");
    if (depth == 0 && !is_word_character(letter) && !is_arrow && letter != '.' && letter != '$' && letter != ':') break;
    if (letter == '(' || letter == '[') --depth;
  }
  return text.substr(start);
}

std::vector<std::string> names_after(std::string_view text, StoppedThread& thread) try {
  std::vector<std::string> names;
  if (text.ends_with('$')) {
    for (const NamedValue& named : registers(thread)) names.push_back(named.name.substr(1));
    return names;
  }
  if (!text.ends_with('.') && !text.ends_with("->")) return visible_names(thread);
  text.remove_suffix(text.ends_with('.') ? 1 : 2);
  TypeRef type = stripped(Expression(last_operand(text)).type(thread));
  while (type->kind == TypeKind::reference || type->kind == TypeKind::pointer) type = TypeRef(stripped(type->target));
  return member_names(*type);
} catch (const Error&) {
  return {};
}

}  // namespace

std::vector<NamedValue> parameters(const StoppedThread& thread) {
  if (thread.scope().source() != nullptr) return in_scope(true, thread);
  std::vector<NamedValue> found;
  if (thread.scope().is_inlined()) return found;
  for (uint32_t i = 0; i < thread.scope().function().parameters.size(); ++i)
    found.push_back({fmt::format("param_{}", i), parameter_value(i, thread)});
  return found;
}

std::vector<NamedValue> locals(const StoppedThread& thread) {
  std::vector<NamedValue> found = in_scope(false, thread);
  std::ranges::move(statics(true, thread), std::back_inserter(found));
  return found;
}

std::vector<NamedValue> globals(const StoppedThread& thread) { return statics(false, thread); }

std::vector<NamedValue> built_ins(const StoppedThread& thread) {
  std::vector<NamedValue> found;
  found.reserve(kBuiltInNames.size());
  for (const std::string_view name : kBuiltInNames) found.push_back({std::string(name), value_named(name, thread)});
  return found;
}

std::vector<NamedValue> registers(const StoppedThread& thread) {
  const std::vector<ptx::Register>& declared = thread.scope().body().registers;
  std::vector<NamedValue> found;
  for (uint32_t i = 0; i < declared.size(); ++i) {
    const std::optional<Word> word = thread.read_register(i);
    const std::string_view name = std::string_view(declared[i].name).substr(declared[i].name.starts_with('%') ? 1 : 0);
    if (word && word->undefined != ~uint64_t{0}) found.push_back({fmt::format("${}", name), register_value(i, thread)});
  }
  std::ranges::stable_sort(found, {}, [](const NamedValue& named) {
    const std::string_view name = named.name;
    return std::tuple(name.substr(0, name.find_first_of("0123456789")), name.size(), name);
  });
  return found;
}

uint64_t count_children(const Value& value, const StoppedThread& thread) {
  const std::optional<Value> parent = parent_in(value, thread);
  return parent ? count_in(*stripped(parent->type)) : 0;
}

std::vector<NamedValue> children(const Value& value, const StoppedThread& thread, uint64_t first, uint64_t count) {
  std::vector<NamedValue> found;
  const std::optional<Value> parent = parent_in(value, thread);
  const uint64_t total = parent ? count_in(*stripped(parent->type)) : 0;
  for (uint64_t i = first; i < total && found.size() < count; ++i) found.push_back(child_of(*parent, i, thread));
  return found;
}

std::optional<Value> result_of(const Scope& scope, const Bytes& bytes) {
  if (scope.source() == nullptr) return std::nullopt;
  const TypeRef& type = scope.source()->result;
  Value result{type, slice(bytes, 0, size_of(type))};
  return result.bytes.data.empty() ? std::nullopt : std::optional(result);
}

std::vector<std::string> completions(std::string_view text, StoppedThread& thread) {
  const size_t length = std::ranges::find_if_not(text | std::views::reverse, is_word_character) - text.rbegin();
  const std::string_view start = text.substr(text.size() - length);
  std::vector<std::string> names = names_after(text.substr(0, text.size() - length), thread);
  std::erase_if(
      names, [&](const std::string& name) { return !name.starts_with(start) || (start.empty() && is_hidden(name)); });
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
  return names;
}

}  // namespace warpsan::values
