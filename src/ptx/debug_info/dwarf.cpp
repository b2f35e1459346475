#include "ptx/debug_info/dwarf.h"

#include <optional>
#include <set>
#include <span>
#include <tuple>
#include <utility>

#include "ptx/debug_info/dwarf_entries.h"
#include "ptx/debug_info/elf_image.h"
#include "ptx/debug_info/source_reader.h"

namespace warpsan::ptx {
namespace {

/// Without typedefs and qualifiers.
std::optional<Dwarf_Die> type_of(Dwarf_Die& entry) {
  Dwarf_Attribute attribute;
  Dwarf_Die type;
  if (dwarf_formref_die(dwarf_attr_integrate(&entry, DW_AT_type, &attribute), &type) == nullptr) return std::nullopt;
  if (dwarf_peel_type(&type, &type) != 0) return std::nullopt;
  return type;
}

uint64_t size_in_bytes(std::optional<Dwarf_Die> type) {
  Dwarf_Word size = 0;
  return type && dwarf_aggregate_size(&*type, &size) == 0 ? size : 0;
}

uint64_t innermost_element_size(std::optional<Dwarf_Die> type) {
  unsigned rank = 0;
  for (; type && dwarf_tag(&*type) == DW_TAG_array_type && rank < kMaxNesting; ++rank) type = type_of(*type);
  return rank == 0 ? 0 : size_in_bytes(type);
}

struct Storage {
  std::string symbol;
  uint64_t offset = 0;
};

std::optional<Storage> storage_of(std::span<const Dwarf_Op> expression, const DebugSections& sections) {
  if (expression.size() == 1 && expression[0].atom == DW_OP_regx) return Storage{register_name(expression[0].number)};
  if (expression.empty() || expression[0].atom != DW_OP_addr) return std::nullopt;
  auto [name, offset] = sections.symbol_at(expression[0].number);
  if (name.empty()) return std::nullopt;
  for (const Dwarf_Op& step : expression.subspan(1)) {
    if (step.atom != DW_OP_plus_uconst) return std::nullopt;
    offset += step.number;
  }
  return Storage{std::string(name), offset};
}

/// One for each place where the variable lives at some time.
std::vector<SourceVariable> describe(Dwarf_Die& entry, const DebugSections& sections) {
  Dwarf_Attribute location;
  const char* name = dwarf_diename(&entry);
  if (name == nullptr || dwarf_attr(&entry, DW_AT_location, &location) == nullptr) return {};
  const std::optional<Dwarf_Die> type = type_of(entry);
  SourceVariable variable{.name = name,
                          .file = number_of(entry, DW_AT_decl_file),
                          .line = number_of(entry, DW_AT_decl_line),
                          .size = size_in_bytes(type),
                          .element_size = innermost_element_size(type)};

  std::vector<SourceVariable> places;
  Dwarf_Addr base = 0;
  Dwarf_Addr begin = 0;
  Dwarf_Addr end = 0;
  Dwarf_Op* steps = nullptr;
  size_t count = 0;
  for (ptrdiff_t next = 0; (next = dwarf_getlocations(&location, next, &base, &begin, &end, &steps, &count)) > 0;) {
    if (auto storage = storage_of({steps, count}, sections)) {
      variable.symbol = std::move(storage->symbol);
      variable.offset = storage->offset;
      places.push_back(variable);
    }
  }
  return places;
}

InlinedCall describe_call(Dwarf_Die& entry, const DebugSections& sections) {
  Dwarf_Addr begin = 0;
  Dwarf_Addr end = 0;
  dwarf_lowpc(&entry, &begin);
  dwarf_highpc(&entry, &end);
  return {.function = mangled_name(entry),
          .begin_label = sections.symbol_at(begin).name,
          .end_label = sections.symbol_at(end).name,
          .site = {number_of(entry, DW_AT_call_file), number_of(entry, DW_AT_call_line),
                   number_of(entry, DW_AT_call_column)}};
}

/// Compilers put a label before the first instruction, for the DWARF to refer to.
std::string_view first_label(const Definition& definition) {
  Lexer lexer(definition.body);
  lexer.expect("{");
  while (!lexer.at("}") && !lexer.at(Token::Kind::end)) {
    const Token token = lexer.take();
    if (lexer.at(":")) return token.text;
  }
  return {};
}

Elf* open_elf(std::string& image) {
  elf_version(EV_CURRENT);
  return elf_memory(image.data(), image.size());
}

}  // namespace

DebugInfo::DebugInfo(const DebugSections& sections)
    : sections_(sections),
      image_(make_elf_image(sections.contents())),
      elf_(open_elf(image_), elf_end),
      dwarf_(dwarf_begin_elf(elf_.get(), DWARF_C_READ, nullptr), dwarf_end) {
  const auto add_function = [this](Dwarf_Die& entry, unsigned /*depth*/) {
    Dwarf_Addr start = 0;
    if (dwarf_tag(&entry) == DW_TAG_subprogram && dwarf_lowpc(&entry, &start) == 0) {
      const std::string_view label = sections_.symbol_at(start).name;
      if (!label.empty()) functions_[label] = dwarf_dieoffset(&entry);
    }
    return true;
  };
  Dwarf_CU* unit = nullptr;
  Dwarf_Die root;
  while (dwarf_get_units(dwarf_.get(), unit, &unit, nullptr, nullptr, &root, nullptr) == 0) walk(root, add_function);
}

DebugInfo::~DebugInfo() = default;

void DebugInfo::with_entry_of(const Definition& definition, const auto& visit) {
  if (functions_.empty()) return;
  const auto found = functions_.find(first_label(definition));
  Dwarf_Die entry;
  if (found != functions_.end() && dwarf_offdie(dwarf_.get(), found->second, &entry) != nullptr) visit(entry);
}

std::vector<SourceVariable> DebugInfo::variables_of(const Definition& definition) {
  std::vector<SourceVariable> variables;
  std::set<std::tuple<std::string, uint64_t, std::string, uint32_t>> seen;
  const auto add_variable = [&](Dwarf_Die& entry, unsigned /*depth*/) {
    const int tag = dwarf_tag(&entry);
    if (tag != DW_TAG_variable && tag != DW_TAG_formal_parameter) return is_scope(entry);
    for (SourceVariable& variable : describe(entry, sections_)) {
      const bool is_new = seen.emplace(variable.symbol, variable.offset, variable.name, variable.line).second;
      if (is_new) variables.push_back(std::move(variable));
    }
    return false;
  };
  with_entry_of(definition, [&](Dwarf_Die& function) { walk(function, add_variable); });
  return variables;
}

std::vector<InlinedCall> DebugInfo::calls_inlined_into(const Definition& definition) {
  std::vector<InlinedCall> calls;
  std::vector<std::optional<size_t>> call_at_depth(1);
  const auto add_call = [&](Dwarf_Die& entry, unsigned depth) {
    call_at_depth.resize(depth + 1);
    std::optional<size_t> innermost = call_at_depth.back();
    if (dwarf_tag(&entry) == DW_TAG_inlined_subroutine) {
      calls.push_back(describe_call(entry, sections_));
      calls.back().parent = std::exchange(innermost, calls.size() - 1);
    }
    call_at_depth.push_back(innermost);
    return is_scope(entry);
  };
  with_entry_of(definition, [&](Dwarf_Die& function) { walk(function, add_call); });
  return calls;
}

SourceReader& DebugInfo::source() {
  if (!source_) source_ = std::make_unique<SourceReader>(dwarf_.get(), sections_);
  return *source_;
}

const SourceProgram& DebugInfo::program() { return source().program(); }

std::unique_ptr<SourceScope> DebugInfo::scope_of(const Definition& definition, const LabelIndices& labels) {
  std::unique_ptr<SourceScope> scope;
  with_entry_of(definition, [&](Dwarf_Die& function) {
    scope = std::make_unique<SourceScope>(source().read_function(function, labels));
  });
  return scope;
}

}  // namespace warpsan::ptx
