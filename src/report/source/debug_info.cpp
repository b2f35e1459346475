#include "report/source/debug_info.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include <cstdlib>
#include <filesystem>

#include "report/wording.h"

namespace warpsan::report {
namespace {

constexpr Dwfl_Callbacks kCallbacks = {.find_debuginfo = dwfl_standard_find_debuginfo,
                                       .section_address = dwfl_offline_section_address};

const char* text_attribute(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  return dwarf_formstring(dwarf_attr_integrate(&entry, name, &attribute));
}

uint32_t number_attribute(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  dwarf_formudata(dwarf_attr(&entry, name, &attribute), &value);
  return static_cast<uint32_t>(value);
}

std::string absolute_path(Dwarf_Die& unit, const char* file) {
  if (file == nullptr) return "";
  const char* directory = text_attribute(unit, DW_AT_comp_dir);
  return (std::filesystem::path(directory != nullptr ? directory : "") / file).lexically_normal();
}

/// Appends the inlined calls below `parent` that cover the address, innermost first. Returns whether any scope does.
/// dwarf_getscopes would miss lambdas, whose entries lie inside a function that does not cover their code.
bool find_inlined_calls(Dwarf_Die& parent, uint64_t address, std::vector<Dwarf_Die>& calls) {
  Dwarf_Die child;
  for (int status = dwarf_child(&parent, &child); status == 0; status = dwarf_siblingof(&child, &child)) {
    const bool covers = dwarf_haspc(&child, address) == 1;
    if (!find_inlined_calls(child, address, calls) && !covers) continue;
    if (dwarf_tag(&child) == DW_TAG_inlined_subroutine) calls.push_back(child);
    return true;
  }
  return false;
}

Frame line_at(Dwarf_Die& unit, uint64_t address) {
  Dwarf_Line* row = dwarf_getsrc_die(&unit, address);
  int line = 0, column = 0;
  if (row == nullptr || dwarf_lineno(row, &line) != 0 || dwarf_linecol(row, &column) != 0) return {};
  return {.file = absolute_path(unit, dwarf_linesrc(row, nullptr, nullptr)),
          .line = static_cast<uint32_t>(line),
          .column = static_cast<uint32_t>(column)};
}

Frame call_site(Dwarf_Die& unit, Dwarf_Die& call) {
  Dwarf_Files* files = nullptr;
  if (dwarf_getsrcfiles(&unit, &files, nullptr) != 0) return {};
  return {.file = absolute_path(unit, dwarf_filesrc(files, number_attribute(call, DW_AT_call_file), nullptr, nullptr)),
          .line = number_attribute(call, DW_AT_call_line),
          .column = number_attribute(call, DW_AT_call_column)};
}

std::string callee_name(Dwarf_Die& call) {
  const char* name = text_attribute(call, DW_AT_linkage_name);
  if (name == nullptr) name = text_attribute(call, DW_AT_name);
  return name != nullptr ? function_name(name) : "";
}

std::vector<Frame> frames_in(Dwarf_Die& unit, uint64_t address) {
  std::vector<Dwarf_Die> calls;
  find_inlined_calls(unit, address, calls);
  std::vector<Frame> frames = {line_at(unit, address)};
  for (Dwarf_Die& call : calls) {
    frames.back().function = callee_name(call);
    frames.push_back(call_site(unit, call));
  }
  return frames;
}

}  // namespace

DebugInfo::DebugInfo(const std::string& path) : session_(dwfl_begin(&kCallbacks), dwfl_end) {
  unsetenv("DEBUGINFOD_URLS");  // Ubuntu sets it, and libdw would then ask a server about the user's program.
  module_ = dwfl_report_elf(session_.get(), path.c_str(), path.c_str(), -1, 0, true);
  dwfl_report_end(session_.get(), nullptr, nullptr);
}

std::string DebugInfo::function_at(uint64_t address) const {
  const char* symbol = dwfl_module_addrname(module_, address);
  return symbol != nullptr ? function_name(symbol) : "";
}

std::vector<Frame> DebugInfo::frames_at(uint64_t address) const {
  std::vector<Frame> frames(1);
  // Each unit is asked in turn, because clang writes no .debug_aranges.
  Dwarf_Addr bias = 0;
  for (Dwarf_Die* unit = nullptr; (unit = dwfl_module_nextcu(module_, unit, &bias)) != nullptr;) {
    if (dwarf_haspc(unit, address - bias) != 1) continue;
    frames = frames_in(*unit, address - bias);
    break;
  }
  frames.back().function = function_at(address);
  frames.back().address = address;
  return frames;
}

}  // namespace warpsan::report
