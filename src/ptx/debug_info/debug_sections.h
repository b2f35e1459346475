// Assembles the text of `.section` directives into bytes (PTX ISA, "Debugging Directives: .section").
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "ptx/parse/outline.h"

namespace warpsan::ptx {

/// PTX has no addresses, so each variable or code label that the sections name is given a range of made-up ones.
class DebugSections {
 public:
  struct Symbol {
    std::string_view name;
    uint64_t offset = 0;
  };

  explicit DebugSections(std::span<const SectionText> texts);

  /// The bytes of each section, by name.
  const std::map<std::string_view, std::string>& contents() const { return contents_; }
  /// The NUL-terminated string at `label + offset`; empty if there is none.
  std::string_view string_at(std::string_view label, int64_t offset) const;
  /// What a made-up address stands for; the name is empty for any other number.
  Symbol symbol_at(uint64_t address) const;

 private:
  struct Place {
    std::string* section = nullptr;
    uint64_t offset = 0;
  };

  /// `label + addend` or `label - subtracted`, to be filled in once all labels are known.
  struct Reference {
    Place place;
    size_t size = 0;
    std::string_view label, subtracted;
    int64_t addend = 0;
  };

  void assemble(const SectionText& text, std::vector<Reference>& references);
  static void append_value(Lexer& lexer, size_t size, std::string& section, std::vector<Reference>& references);
  uint64_t value_of(std::string_view name);

  std::map<std::string_view, std::string> contents_;
  std::unordered_map<std::string_view, Place> labels_;
  std::vector<std::string_view> symbols_;
  std::unordered_map<std::string_view, uint64_t> addresses_;
};

}  // namespace warpsan::ptx
