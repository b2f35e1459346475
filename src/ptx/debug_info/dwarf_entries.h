// Small steps through DWARF, on top of libdw.
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace warpsan::ptx {

/// Deeper than templates inline, and well within the stack.
inline constexpr unsigned kMaxEntryDepth = 1000;

/// Calls `visit` on the entries below `parent`, and goes below those for which it returns true.
void walk(Dwarf_Die& parent, const auto& visit, unsigned depth = 0) {
  Dwarf_Die child;
  if (depth == kMaxEntryDepth || dwarf_child(&parent, &child) != 0) return;
  do {
    if (visit(child, depth)) walk(child, visit, depth + 1);
  } while (dwarf_siblingof(&child, &child) == 0);
}

/// Like the other attributes of an inlined variable, this may come from its abstract origin.
inline uint32_t number_of(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr_integrate(&entry, name, &attribute), &number);
  return static_cast<uint32_t>(number);
}

/// A register's number is its name, read as a big-endian integer.
inline std::string register_name(uint64_t number) {
  std::string name;
  for (; number != 0; number >>= 8) name.insert(name.begin(), static_cast<char>(number));
  return name;
}

inline bool is_scope(Dwarf_Die& entry) {
  return dwarf_tag(&entry) == DW_TAG_lexical_block || dwarf_tag(&entry) == DW_TAG_inlined_subroutine;
}

inline std::string_view mangled_name(Dwarf_Die& function) {
  for (const unsigned name : {DW_AT_MIPS_linkage_name, DW_AT_linkage_name, DW_AT_name}) {
    Dwarf_Attribute attribute;
    if (const char* text = dwarf_formstring(dwarf_attr_integrate(&function, name, &attribute))) return text;
  }
  return {};
}

}  // namespace warpsan::ptx
