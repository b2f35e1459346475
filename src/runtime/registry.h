// What the code that nvcc and clang generate registers, as each executable and library starts.
#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <string>
#include <unordered_map>

#include "fatbin/fatbin.h"

namespace warpsan::runtime {

/// The device code of one translation unit, or of one -rdc link.
struct Binary {
  fatbin::Fatbin code;
  std::string damage;        ///< Why `code` could not be read, if it could not.
  bool has_symbols = false;  ///< nvcc's link step adds an empty binary, for whatever target is its default.
  std::map<std::string, void**> managed_pointers;  ///< Where host code looks for each __managed__ variable.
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
};

}  // namespace warpsan::runtime
