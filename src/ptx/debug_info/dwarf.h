// Reads the DWARF that -G puts in the PTX (PTX Writer's Guide to Interoperability, "Debug Information").
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "ptx/debug_info/debug_sections.h"
#include "ptx/module.h"
#include "ptx/parse/locations.h"
#include "ptx/parse/outline.h"

struct Dwarf;
struct Elf;

namespace warpsan::ptx {

class SourceReader;

/// DWARF that cannot be understood gives no variables, like DWARF that is absent. Not safe to share between threads.
class DebugInfo {
 public:
  /// `sections` must outlive this.
  explicit DebugInfo(const DebugSections& sections);
  ~DebugInfo();

  std::vector<SourceVariable> variables_of(const Definition& definition);
  std::vector<InlinedCall> calls_inlined_into(const Definition& definition);
  const SourceProgram& program();
  /// Null if the function has no entry. Its types last as long as this does.
  std::unique_ptr<SourceScope> scope_of(const Definition& definition, const LabelIndices& labels);

 private:
  SourceReader& source();
  /// Calls `visit` on the entry of the function, if it has one.
  void with_entry_of(const Definition& definition, const auto& visit);

  const DebugSections& sections_;
  std::string image_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_;
  std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf_;
  /// The offset of each function's entry, by the label at which its code starts.
  std::unordered_map<std::string_view, uint64_t> functions_;
  std::unique_ptr<SourceReader> source_;
};

}  // namespace warpsan::ptx
