// Whether the program's host code runs under gdb or valgrind. docs/host-tools.md says what that changes.
#pragma once

#include "support/environment.h"

namespace warpsan {

inline constexpr const char* kGdbVariable = "WARPSAN_UNDER_GDB";

inline bool is_under_gdb() {
  static const bool kIs = variable(kGdbVariable) == "1";
  return kIs;
}

/// valgrind preloads this into each process that it runs, and into no other.
inline bool is_under_valgrind() {
  static const bool kIs = variable("LD_PRELOAD").find("/vgpreload_core") != std::string_view::npos;
  return kIs;
}

/// Either tool takes a fault for a crash, even one that warpsan has caused on purpose and would recover from.
inline bool may_fault_on_purpose() { return !is_under_gdb() && !is_under_valgrind(); }

}  // namespace warpsan
