#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "report/diagnostic.h"

struct Dwfl;
struct Dwfl_Module;

namespace warpsan::report {

/// The symbols and DWARF of one executable or shared library.
class DebugInfo {
 public:
  /// A file that is missing or damaged knows no address.
  explicit DebugInfo(const std::string& path);

  /// Empty if no symbol covers the address.
  std::string function_at(uint64_t address) const;
  /// The function at the address and those inlined into it there, innermost first. Never empty.
  std::vector<Frame> frames_at(uint64_t address) const;

 private:
  std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_;
  Dwfl_Module* module_ = nullptr;
};

}  // namespace warpsan::report
