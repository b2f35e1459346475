#include "values/storage.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/symbols.h"
#include "values/names.h"
#include "values/number.h"
#include "values/types.h"

namespace warpsan::values {
namespace {

using Kind = ptx::Piece::Kind;

Value optimised_out(const TypeRef& type) { return {.type = type, .is_optimised_out = true}; }

Value holding(const TypeRef& type, Bytes bytes) {
  return bytes.data.size() == size_of(type) ? Value{type, std::move(bytes)} : optimised_out(type);
}

Value in_register(std::optional<uint32_t> index, const TypeRef& type, const StoppedThread& thread) {
  const std::optional<Word> word = index ? thread.read_register(*index) : std::nullopt;
  const uint64_t size = size_of(type);
  if (!word || size > ptx::size_of(thread.scope().body().registers[*index].type)) return optimised_out(type);
  return {.type = type, .bytes = bytes_in(*word, size), .in_register = index};
}

Value at_symbol(std::string_view symbol, uint64_t offset, const TypeRef& type, const StoppedThread& thread) {
  const std::vector<ptx::Variable>& parameters = thread.scope().function().parameters;
  if (const auto found = std::ranges::find(parameters, symbol, &ptx::Variable::name); found != parameters.end()) {
    const std::optional<Bytes> bytes = thread.read_parameter(found - parameters.begin());
    return holding(type, bytes ? slice(*bytes, offset, size_of(type)) : Bytes{});
  }
  const auto extent = thread.find_symbol(symbol, offset);
  if (!extent) return optimised_out(type);
  const SourceType& plain = *stripped(type);
  const bool is_unbounded = plain.kind == TypeKind::array && plain.count == 0 && size_of(plain.target) != 0;
  return {.type = is_unbounded ? array_of(plain.target, extent->size / size_of(plain.target)) : type,
          .address = extent->address};
}

Value in_piece(const ptx::Piece& piece, const TypeRef& type, const StoppedThread& thread) {
  switch (piece.kind) {
    case Kind::reg:
      return in_register(thread.scope().find_register(piece.symbol), type, thread);
    case Kind::memory:
      return at_symbol(piece.symbol, piece.offset, type, thread);
    case Kind::constant:
      return holding(type, slice({piece.symbol}, 0, size_of(type)));
    case Kind::indirect: {
      const auto index = thread.scope().find_register(piece.symbol);
      const std::optional<Word> base = index ? thread.read_register(*index) : std::nullopt;
      if (base && base->undefined == 0) return {.type = type, .address = base->bits + piece.offset};
      return optimised_out(type);
    }
    default:
      return optimised_out(type);
  }
}

Value placed(const ptx::Placement& placement, const TypeRef& type, const StoppedThread& thread) {
  const std::vector<ptx::Piece>& pieces = placement.pieces;
  if (pieces.size() == 1 && (pieces[0].size == 0 || pieces[0].size >= size_of(type)))
    return in_piece(pieces[0], type, thread);
  Bytes bytes;
  for (const ptx::Piece& piece : pieces) {
    const Value part = in_piece(piece, array_of(untyped_byte(), piece.size), thread);
    if (part.is_optimised_out) return optimised_out(type);
    append(bytes, bytes_of(part, thread));
  }
  return holding(type, slice(bytes, 0, size_of(type)));
}

bool is_unwritten(const Value& value) {
  return !value.bytes.undefined.empty() && value.bytes.undefined.find_first_not_of('\xff') == std::string::npos;
}

/// "sum(float const*, int)" gives two.
std::vector<std::string> parameter_types(std::string_view symbol) {
  const std::string signature = demangle(symbol);
  std::vector<std::string> types;
  int depth = 0;
  for (const char letter : std::string_view(signature).substr(function_name(symbol).size())) {
    if (letter == ')' || letter == '>') --depth;
    if ((depth == 0 && letter == '(') || (depth == 1 && letter == ',')) {
      types.emplace_back();
    } else if (depth > 0 && !types.empty()) {
      types.back() += letter;
    }
    if (letter == '(' || letter == '<') ++depth;
  }
  return types;
}

TypeRef declared_type(uint32_t index, const Scope& scope) try {
  const std::vector<std::string> types = parameter_types(scope.function().name);
  if (types.size() != scope.function().parameters.size()) return nullptr;
  const Node root = parse(types[index], [](const std::string&) { return true; }).root;
  return root.kind == Node::Kind::type ? type_named(root.type, scope) : find_type(root.name, scope);
} catch (const Error&) {
  return nullptr;
}

}  // namespace

Value value_of(const Scope::Variable& variable, const StoppedThread& thread) {
  const TypeRef& type = variable.object->type;
  const Whereabouts& whereabouts = variable.whereabouts;
  if (whereabouts.candidates.size() == 1) return placed(whereabouts.candidates[0], type, thread);
  if (whereabouts.is_optimised_out || size_of(type) > Value::kMaxBytes) return optimised_out(type);

  // The paths to here leave it in different registers. Those that this thread has not written tell which it took.
  std::optional<Value> chosen;
  for (const ptx::Placement& candidate : whereabouts.candidates) {
    Value value = placed(candidate, type, thread);
    if (is_unwritten(value)) continue;
    if (whereabouts.is_ordered && value.in_register && !chosen) return value;
    const bool agrees = !chosen || (chosen->address == value.address && chosen->bytes.data == value.bytes.data);
    if (!agrees || value.is_optimised_out) return optimised_out(type);
    if (!chosen) chosen = std::move(value);
  }
  if (chosen) return *chosen;
  return {type, {std::string(size_of(type), '\0'), std::string(size_of(type), '\xff')}};
}

Value value_of_global(const ptx::SourceObject& object, const StoppedThread& thread) {
  return placed(object.placements.front(), object.type, thread);
}

std::string_view symbol_of(const ptx::SourceObject& object) {
  const std::vector<ptx::Piece>& pieces = object.placements.front().pieces;
  return pieces.empty() || pieces[0].kind != Kind::memory ? std::string_view() : pieces[0].symbol;
}

/// Itanium C++ ABI, "Scope Encoding".
bool is_own_static(std::string_view symbol, const Scope& scope) {
  if (!symbol.starts_with("_ZZ")) return false;
  const std::string_view function = scope.source() != nullptr ? scope.source()->function : scope.function().name;
  return symbol.starts_with(function.starts_with("_Z") ? fmt::format("_ZZ{}E", function.substr(2))
                                                       : fmt::format("_ZZ{}{}E", function.size(), function));
}

Value register_value(uint32_t index, const StoppedThread& thread) {
  return in_register(index, type_for(thread.scope().body().registers[index].type), thread);
}

Value parameter_value(uint32_t index, const StoppedThread& thread) {
  const ptx::Variable& parameter = thread.scope().function().parameters[index];
  TypeRef type = declared_type(index, thread.scope());
  if (type == nullptr || size_of(type) == 0 || size_of(type) > parameter.size) type = type_for(parameter);
  return at_symbol(parameter.name, 0, type, thread);
}

std::vector<const ptx::Variable*> ptx_variables(const Scope& scope) {
  std::vector<const ptx::Variable*> variables;
  for (const auto* list : {&scope.body().variables, &scope.module().variables()}) {
    for (const ptx::Variable& variable : *list) {
      if (variable.space != ptx::Space::param && !variable.name.starts_with('$')) variables.push_back(&variable);
    }
  }
  return variables;
}

Value value_of(const ptx::Variable& variable, const StoppedThread& thread) {
  return at_symbol(variable.name, 0, type_for(variable), thread);
}

}  // namespace warpsan::values
