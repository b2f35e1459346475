// The options of `warpsan gpu`, as the environment carries them to the program.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "findings/messages.h"

namespace warpsan::findings {

/// Some of the launches of the kernels that have a name.
struct LaunchPattern {
  static constexpr size_t kMost = 64;  ///< For each option.
  static constexpr const char* kAnyKernel = "all";
  static constexpr const char* kAnyGraph = "(graph)";

  std::string kernel;  ///< Its symbol, or whole words of its name.
  uint64_t first = 1, last = UINT64_MAX;
  bool is_symbol = false;

  void serialize(auto& archive) { archive(kernel, first, last, is_symbol); }
};

struct GpuOptions {
  std::string cupti;  ///< For dlopen.
  std::vector<LaunchPattern> checked, kept;
  bool compares = false;
  bool keeps_pools = true;   ///< Those of Python's frameworks.
  std::string capture_path;  ///< Empty if none is to be saved.
  /// In a second run, the fault of the first. It is in the launch that `checked` names, and nothing else is reported.
  FindingId traced_fault = 0;

  static GpuOptions from_environment();
  void export_to_environment() const;

  void serialize(auto& archive) { archive(cupti, checked, kept, compares, keeps_pools, capture_path, traced_fault); }
};

}  // namespace warpsan::findings
