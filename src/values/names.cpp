#include "values/names.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <tuple>
#include <utility>

#include "support/lane_mask.h"
#include "support/nearest.h"
#include "support/symbols.h"
#include "support/text.h"
#include "values/number.h"
#include "values/storage.h"

namespace warpsan::values {
namespace {

/// `K` and `In::K` both fit `ns::In::K`.
bool fits(std::string_view typed, std::string_view name) {
  if (typed.starts_with("::")) return name == typed.substr(2);
  return name.ends_with(typed) &&
         (name.size() == typed.size() || name.substr(0, name.size() - typed.size()).ends_with("::"));
}

std::string_view last_part(std::string_view name) { return name.substr(name.rfind(':') + 1); }

/// Picks the candidate that C++ would, or else the only one.
template <typename T>
class Choice {
 public:
  Choice(std::string_view typed, const Scope& scope) : typed_(typed), scope_(scope) {}

  void offer(const T& candidate, std::string_view name, std::string_view symbol = "") {
    if (!fits(typed_, name)) return;
    const size_t rank = rank_of(name, symbol);
    if (best_ == nullptr || rank > rank_) {
      std::tie(best_, rank_, name_, rival_) = std::tuple(&candidate, rank, name, "");
    } else if (rank == rank_ && (name != name_ || symbol.starts_with("_ZZ"))) {
      rival_ = name;
    }
  }

  const T* result() const {
    if (rival_.empty()) return best_;
    if (rival_ == name_) throw Error(fmt::format("`{}` is a variable of several other functions.", typed_));
    throw Error(fmt::format("`{}` could be `{}` or `{}`.", typed_, name_, rival_));
  }

 private:
  size_t rank_of(std::string_view name, std::string_view symbol) const {
    if (symbol.starts_with("_ZZ")) return is_own_static(symbol, scope_) && !typed_.starts_with("::") ? SIZE_MAX : 0;
    if (name.size() <= typed_.size()) return 2;
    const std::string_view omitted = name.substr(0, name.size() - typed_.size());
    const std::string_view function = scope_.source() != nullptr ? scope_.source()->function : scope_.function().name;
    return function_name(function).starts_with(omitted) ? 2 + omitted.size() : 1;
  }

  std::string_view typed_, name_, rival_;
  const Scope& scope_;
  const T* best_ = nullptr;
  size_t rank_ = 0;
};

std::optional<Value> built_in_value(std::string_view name, const StoppedThread& thread) {
  if (name == "warpSize") return value_of(Number{integer_type(4, true), kWarpSize});
  const std::string_view special = special_register_for(name);
  return special.empty() ? std::nullopt : std::optional(dollar_value(special.substr(1), thread));
}

std::optional<Value> local_value(std::string_view name, const StoppedThread& thread) {
  for (const Scope::Variable& variable : thread.scope().variables()) {
    if (variable.object->name == name) return value_of(variable, thread);
  }
  return std::nullopt;
}

/// The `this` that a lambda has captured. nvcc leaves it without a name.
const ptx::SourceMember* captured_this(const SourceType& closure) {
  const auto found = std::ranges::find_if(closure.members, [](const ptx::SourceMember& member) {
    return (member.name.empty() || member.name == "this") && stripped(member.type)->kind == TypeKind::pointer;
  });
  return found == closure.members.end() ? nullptr : &*found;
}

const SourceType& class_behind(const TypeRef& pointer) { return *stripped(stripped(pointer)->target); }

std::optional<Value> own_member(std::string_view name, const std::optional<Value>& self, const StoppedThread& thread) {
  if (!self || stripped(self->type)->kind != TypeKind::pointer) return std::nullopt;
  const SourceType& type = class_behind(self->type);
  if (name != "this" && !path_to_member(type, name).empty()) return member_named(pointee(*self, thread), name);
  const ptx::SourceMember* outer = captured_this(type);
  if (outer == nullptr || (name != "this" && path_to_member(class_behind(outer->type), name).empty()))
    return std::nullopt;
  const Value pointer = member_of(pointee(*self, thread), *outer);
  return name == "this" ? pointer : member_named(pointee(pointer, thread), name);
}

std::optional<Value> global_value(std::string_view name, const StoppedThread& thread) {
  Choice<ptx::SourceObject> choice(name, thread.scope());
  for (const ptx::SourceObject& global : thread.scope().module().source_program().globals)
    choice.offer(global, global.name, symbol_of(global));
  return choice.result() == nullptr ? std::nullopt : std::optional(value_of_global(*choice.result(), thread));
}

std::optional<Value> enumerator_value(std::string_view name, const Scope& scope) {
  std::optional<Value> found;
  for (const SourceType& type : scope.module().source_program().types) {
    for (const ptx::Enumerator& enumerator : type.enumerators) {
      if (last_part(enumerator.name) != last_part(name) || !is_integral(type)) continue;
      Value value = value_of(Number{TypeRef(TypeRef(), &type), static_cast<Bits>(enumerator.value)});
      if (enumerator.name == name) return value;
      if (!fits(name, enumerator.name) && !fits(name, fmt::format("{}::{}", type.name, last_part(name)))) continue;
      if (found && found->bytes.data != value.bytes.data)
        throw Error(fmt::format("`{}` is in both `{}` and `{}`.", name, found->type->name, type.name));
      found = value;
    }
  }
  return found;
}

std::optional<Value> ptx_value(std::string_view name, const StoppedThread& thread) {
  const std::vector<ptx::Variable>& parameters = thread.scope().function().parameters;
  for (uint32_t i = 0; i < parameters.size(); ++i) {
    if (name == parameters[i].name || name == fmt::format("param_{}", i)) return parameter_value(i, thread);
  }
  Choice<ptx::Variable> choice(name, thread.scope());
  std::deque<std::string> names;
  for (const ptx::Variable* variable : ptx_variables(thread.scope())) {
    if (variable->name == name) return value_of(*variable, thread);
    if (variable->name.find(last_part(name)) == std::string_view::npos) continue;
    choice.offer(*variable, names.emplace_back(variable_name(variable->name)), variable->name);
  }
  return choice.result() == nullptr ? std::nullopt : std::optional(value_of(*choice.result(), thread));
}

std::string without_spaces(std::string text) {
  std::erase(text, ' ');
  return text;
}

}  // namespace

std::string_view special_register_for(std::string_view name) {
  constexpr std::array<std::string_view, 4> kRegisters{"%tid", "%ctaid", "%ntid", "%nctaid"};
  const size_t index = std::ranges::find(kBuiltInNames, name) - kBuiltInNames.begin();
  return index < kRegisters.size() ? kRegisters[index] : "";
}

std::optional<Value> find_name(std::string_view name, const StoppedThread& thread) {
  if (auto value = name == "this" ? std::nullopt : local_value(name, thread)) return value;
  if (auto value = built_in_value(name, thread)) return value;
  std::optional<Value> self = local_value("this", thread);
  if (auto value = own_member(name, self, thread)) return value;
  if (name == "this") return self;
  if (auto value = global_value(name, thread)) return value;
  if (auto value = enumerator_value(name, thread.scope())) return value;
  return ptx_value(name, thread);
}

Value value_named(std::string_view name, const StoppedThread& thread) {
  if (auto value = find_name(name, thread)) return std::move(*value);
  if (find_type(name, thread.scope()) != nullptr) throw Error(fmt::format("`{}` is a type, not a value.", name));
  std::string advice = suggestion(name, visible_names(thread));
  if (thread.scope().source() == nullptr) {
    advice += " Build with -G to see parameters and locals by name.";
  } else if (advice.empty()) {
    advice = " The compiler leaves out macros, most `bool` locals, and variables that are never given a value.";
  }
  throw Error(fmt::format("No variable `{}` is known here.{}", name, advice));
}

Value special_value(std::string_view name, const StoppedThread& thread) {
  const std::optional<uint64_t> bits = thread.read_special(name);
  if (!bits) throw Error(fmt::format("There is no register `{}` here.", name));
  return value_of(Number{integer_type(*bits > UINT32_MAX ? 8 : 4, false), *bits});
}

Value dollar_value(std::string_view name, const StoppedThread& thread) {
  if (const Value* earlier = thread.find_in_history(name)) return *earlier;
  if (name.empty() || name.starts_with('$') || whole_number(name))
    throw Error(fmt::format("The history has no value `${}`.", name));
  const std::string ptx_name = fmt::format("%{}", name);
  for (const std::string_view spelling : {std::string_view(ptx_name), name}) {
    if (const auto index = thread.scope().find_register(spelling)) return register_value(*index, thread);
  }
  if (!thread.read_special(ptx_name + ".x")) return special_value(ptx_name, thread);
  Value vector{uint3_type()};
  for (const char* part : {".x", ".y", ".z"})
    append(vector.bytes, bytes_in({thread.read_special(ptx_name + part).value_or(0)}, sizeof(uint32_t)));
  return vector;
}

std::vector<std::string> visible_names(const StoppedThread& thread) {
  const Scope& scope = thread.scope();
  std::vector<std::string> names(kBuiltInNames.begin(), kBuiltInNames.end());
  for (const Scope::Variable& variable : scope.variables()) {
    names.push_back(variable.object->name);
    if (names.back() == "this" && stripped(variable.object->type)->kind == TypeKind::pointer)
      std::ranges::move(member_names(class_behind(variable.object->type)), std::back_inserter(names));
  }
  for (const ptx::SourceObject& global : scope.module().source_program().globals) names.push_back(global.name);
  if (scope.source() != nullptr) return names;
  for (const ptx::Variable* variable : ptx_variables(scope)) names.push_back(variable_name(variable->name));
  for (size_t i = 0; i < scope.function().parameters.size(); ++i) names.push_back(fmt::format("param_{}", i));
  return names;
}

TypeRef find_type(std::string_view name, const Scope& scope) {
  const std::string typed = without_spaces(std::string(name));
  // nvcc leaves the namespaces out of a class's name.
  const std::string_view unqualified = std::string_view(typed).substr(typed.rfind(':', typed.find('<')) + 1);
  const SourceType* best = nullptr;
  for (const SourceType& type : scope.module().source_program().types) {
    if (type.name.size() < unqualified.size() || type.kind == TypeKind::qualified) continue;
    const std::string known = without_spaces(type.name);
    if (known == typed && type.size != 0) return {TypeRef(), &type};
    if (best == nullptr && (fits(typed, known) || known == unqualified)) best = &type;
  }
  return best != nullptr ? TypeRef(TypeRef(), best) : built_in_type(name);
}

TypeRef type_named(const TypeName& name, const Scope& scope) {
  TypeRef type = built_in_type(name.base);
  // The program may have its own `half` or `uint`, but not its own `int`.
  if (type == nullptr || type->kind == TypeKind::alias || has_members(*type)) type = find_type(name.base, scope);
  if (type == nullptr) {
    throw Error(fmt::format("No type `{}` is known here.{}", name.base,
                            scope.source() == nullptr ? " Build with -G to use the program's own types." : ""));
  }
  ptx::Space space = name.space;
  for (const std::optional<uint64_t>& length : name.derivations)
    type = length ? array_of(type, *length) : pointer_to(type, std::exchange(space, ptx::Space::generic));
  return type;
}

std::string suggestion(std::string_view typed, const std::vector<std::string>& names) {
  // Any name of one or two letters is near to any other.
  const std::vector<std::string> near = nearest_names(typed, names, typed.size() > 2 ? 1 : 0);
  return near.empty() ? "" : fmt::format(" Did you mean `{}`?", near[0]);
}

}  // namespace warpsan::values
