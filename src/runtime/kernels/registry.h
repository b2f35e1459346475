// What the code that nvcc and clang generate registers, as each executable and library starts.
#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "fatbin/fatbin.h"

namespace warpsan::runtime {

/// The device code of one translation unit, or of one -rdc link.
struct Binary {
  fatbin::Fatbin code;
  std::string damage;        ///< Why `code` could not be read, if it could not.
  bool has_symbols = false;  ///< nvcc's link step adds an empty binary, for whatever target is its default.
  bool is_vendors = false;   ///< Part of a library such as cuBLAS that is linked statically. It never runs.
  std::map<std::string, void**> managed_pointers;  ///< Where host code looks for each __managed__ variable.

  bool is_programs() const { return has_symbols && !is_vendors && damage.empty(); }
};

/// A kernel or variable. Host code names it by the address of its launch stub or placeholder.
struct Symbol {
  Binary* binary = nullptr;
  const char* name = nullptr;
  uint64_t size = 0;
};

struct Registry {
  std::list<Binary> binaries;
  std::unordered_map<const void*, Symbol> kernels;
  std::map<uint64_t, Symbol> variables;
  std::vector<std::pair<uint64_t, uint64_t>> vendor_code;  ///< Where the launch stubs of such libraries are.
};

}  // namespace warpsan::runtime
