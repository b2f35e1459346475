#include "ptx/debug_info/source_reader.h"

#include <algorithm>
#include <span>

#include "support/symbols.h"

namespace warpsan::ptx {
namespace {

using Steps = std::span<const Dwarf_Op>;

/// Wide enough for any integer type.
Piece integer_constant(Dwarf_Word number, bool is_signed) {
  std::string bytes(sizeof(__int128), is_signed && static_cast<int64_t>(number) < 0 ? '\xff' : '\0');
  std::copy_n(reinterpret_cast<const char*>(&number), sizeof number, bytes.begin());
  return {Piece::Kind::constant, bytes};
}

Piece constant_of(Dwarf_Attribute& attribute) {
  if (Dwarf_Block block; dwarf_formblock(&attribute, &block) == 0)
    return {Piece::Kind::constant, std::string(reinterpret_cast<const char*>(block.data), block.length)};
  Dwarf_Word number = 0;
  if (dwarf_formudata(&attribute, &number) != 0) return {};
  return integer_constant(number, dwarf_whatform(&attribute) == DW_FORM_sdata);
}

Piece piece_of(Steps steps, bool is_fragment, const DebugSections& sections) {
  const bool is_value = !steps.empty() && steps.back().atom == DW_OP_stack_value;
  if (is_value) steps = steps.first(steps.size() - 1);
  if (steps.empty()) return {};
  int64_t offset = 0;
  for (const Dwarf_Op& step : steps.subspan(1)) {
    if (step.atom != DW_OP_plus_uconst || is_value) return {};
    offset = static_cast<int64_t>(offset + step.number);
  }
  const Dwarf_Op& first = steps[0];
  switch (first.atom) {
    case DW_OP_regx:
      return offset == 0 ? Piece{Piece::Kind::reg, register_name(first.number)} : Piece{};
    case DW_OP_bregx:
      // nvcc writes a fragment that is in a register as if it were at that address.
      offset = static_cast<int64_t>(offset + first.number2);
      if (is_value || is_fragment) return offset == 0 ? Piece{Piece::Kind::reg, register_name(first.number)} : Piece{};
      return {Piece::Kind::indirect, register_name(first.number), offset};
    case DW_OP_addr: {
      const auto [name, start] = sections.symbol_at(first.number);
      if (name.empty() || is_value) return {};
      return {Piece::Kind::memory, std::string(name), static_cast<int64_t>(start + offset)};
    }
    case DW_OP_constu:
    case DW_OP_consts:
      return steps.size() == 1 ? integer_constant(first.number, first.atom == DW_OP_consts) : Piece{};
    default:
      const bool is_literal = first.atom >= DW_OP_lit0 && first.atom <= DW_OP_lit31 && steps.size() == 1;
      return is_literal ? integer_constant(first.atom - DW_OP_lit0, false) : Piece{};
  }
}

/// DWARF 5, "Composite Location Descriptions".
std::vector<Piece> pieces_of(Steps steps, const DebugSections& sections) {
  std::vector<Piece> pieces;
  while (!steps.empty()) {
    const size_t length = std::ranges::find(steps, DW_OP_piece, &Dwarf_Op::atom) - steps.begin();
    const bool is_fragment = length < steps.size();
    pieces.push_back(piece_of(steps.first(length), is_fragment, sections));
    if (is_fragment) pieces.back().size = steps[length].number;
    steps = steps.subspan(is_fragment ? length + 1 : length);
  }
  return pieces;
}

}  // namespace

std::string source_name(Dwarf_Die& entry, const std::string& prefix) {
  const char* name = dwarf_diename(&entry);
  return name == nullptr ? "" : prefix + variable_name(name);
}

SourceReader::SourceReader(Dwarf* dwarf, const DebugSections& sections) : sections_(sections) {
  struct Context {
    std::string prefix;
    bool is_in_function = false;
  };
  std::vector<std::pair<Dwarf_Die, std::string>> globals;
  std::vector<Context> contexts(1);
  const auto list = [&](Dwarf_Die& entry, unsigned depth) {
    contexts.resize(depth + 1);
    Context context = contexts.back();
    const int tag = dwarf_tag(&entry);
    add_type(entry, context.prefix);
    if (tag == DW_TAG_variable && !context.is_in_function) globals.emplace_back(entry, context.prefix);
    if (tag == DW_TAG_subprogram) {
      context = {.is_in_function = true};
    } else if (tag == DW_TAG_namespace && dwarf_diename(&entry) != nullptr) {
      context.prefix = source_name(entry, context.prefix) + "::";
    }
    contexts.push_back(std::move(context));
    return true;
  };
  Dwarf_CU* unit = nullptr;
  Dwarf_Die entry;
  while (dwarf_get_units(dwarf, unit, &unit, nullptr, nullptr, &entry, nullptr) == 0) walk(entry, list);

  for (const auto& [offset, type] : types_) {
    if (dwarf_offdie(dwarf, offset, &entry) != nullptr) complete_type(entry, *type);
  }
  cut_endless_chains();
  for (auto& [variable, prefix] : globals) {
    SourceObject global = read_object(variable, {});
    if (global.name.empty() || global.placements.empty()) continue;
    global.name.insert(0, prefix);
    program_.globals.push_back(std::move(global));
  }
}

std::optional<InstructionRange> SourceReader::range_between(Dwarf_Addr begin, Dwarf_Addr end,
                                                            const LabelIndices& labels) const {
  const auto first = labels.find(sections_.symbol_at(begin).name), last = labels.find(sections_.symbol_at(end).name);
  if (first == labels.end() || last == labels.end()) return std::nullopt;
  return InstructionRange{first->second, last->second};
}

SourceScope SourceReader::read_scope(Dwarf_Die& entry, const LabelIndices& labels, unsigned depth) const {
  SourceScope scope{.is_function = dwarf_tag(&entry) != DW_TAG_lexical_block, .result = type_of(entry)};
  if (scope.is_function) scope.function = mangled_name(entry);
  // A block with no range of its own is as long as the one around it.
  if (Dwarf_Addr begin = 0, end = 0; depth > 0 && dwarf_lowpc(&entry, &begin) == 0 && dwarf_highpc(&entry, &end) == 0) {
    scope.range = range_between(begin, end, labels).value_or(InstructionRange{0, 0});
  } else if (depth > 0 && scope.is_function) {
    scope.range = {0, 0};
  }
  walk(entry, [&](Dwarf_Die& child, unsigned /*depth*/) {
    const int tag = dwarf_tag(&child);
    if (is_scope(child) && depth < kMaxEntryDepth) scope.inner.push_back(read_scope(child, labels, depth + 1));
    if ((tag == DW_TAG_variable || tag == DW_TAG_formal_parameter) && dwarf_diename(&child) != nullptr)
      scope.objects.push_back(read_object(child, labels));
    return false;
  });
  return scope;
}

SourceObject SourceReader::read_object(Dwarf_Die& entry, const LabelIndices& labels) const {
  return {.name = source_name(entry),
          .type = type_of(entry),
          .is_parameter = dwarf_tag(&entry) == DW_TAG_formal_parameter,
          .placements = read_placements(entry, labels)};
}

std::vector<Placement> SourceReader::read_placements(Dwarf_Die& entry, const LabelIndices& labels) const {
  Dwarf_Attribute attribute;
  if (dwarf_attr(&entry, DW_AT_location, &attribute) == nullptr) {
    if (dwarf_attr_integrate(&entry, DW_AT_const_value, &attribute) == nullptr) return {};
    return {{.pieces = {constant_of(attribute)}}};
  }
  std::vector<Placement> placements;
  Dwarf_Addr base = 0, begin = 0, end = 0;
  Dwarf_Op* steps = nullptr;
  size_t count = 0;
  for (ptrdiff_t next = 0; (next = dwarf_getlocations(&attribute, next, &base, &begin, &end, &steps, &count)) > 0;) {
    const auto range = end == ~Dwarf_Addr{0} ? InstructionRange{} : range_between(begin, end, labels);
    if (range) placements.push_back({*range, pieces_of({steps, count}, sections_)});
  }
  return placements;
}

}  // namespace warpsan::ptx
