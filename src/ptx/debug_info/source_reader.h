// Turns DWARF entries into the structs of ptx/source.h.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "ptx/debug_info/debug_sections.h"
#include "ptx/debug_info/dwarf_entries.h"
#include "ptx/parse/locations.h"
#include "ptx/source.h"

namespace warpsan::ptx {

class SourceReader {
 public:
  /// Reads the types and the globals. `dwarf` may be null.
  SourceReader(Dwarf* dwarf, const DebugSections& sections);

  const SourceProgram& program() const { return program_; }
  SourceScope read_function(Dwarf_Die& entry, const LabelIndices& labels) const { return read_scope(entry, labels, 0); }

 private:
  // source_types.cpp
  void add_type(Dwarf_Die& entry, const std::string& prefix);
  void complete_type(Dwarf_Die& entry, SourceType& type);
  void complete_array(Dwarf_Die& entry, SourceType& array);
  void add_member(Dwarf_Die& entry, SourceType& owner) const;
  void cut_endless_chains();
  /// `void` if the entry names none.
  TypeRef type_of(Dwarf_Die& entry) const;

  SourceScope read_scope(Dwarf_Die& entry, const LabelIndices& labels, unsigned depth) const;
  SourceObject read_object(Dwarf_Die& entry, const LabelIndices& labels) const;
  std::vector<Placement> read_placements(Dwarf_Die& entry, const LabelIndices& labels) const;
  std::optional<InstructionRange> range_between(Dwarf_Addr begin, Dwarf_Addr end, const LabelIndices& labels) const;

  const DebugSections& sections_;
  SourceProgram program_;
  std::unordered_map<Dwarf_Off, SourceType*> types_;
};

/// As the source writes it, after `prefix`. nvcc gives a nested name in its mangled form.
std::string source_name(Dwarf_Die& entry, const std::string& prefix = "");

}  // namespace warpsan::ptx
