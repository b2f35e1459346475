// Which launches --check and --keep mean.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string>
#include <vector>

#include "findings/gpu_options.h"

namespace warpsan::gpu {

/// A bit for each of the patterns that names the kernel.
uint64_t patterns_naming(const std::string& symbol, const std::vector<findings::LaunchPattern>& patterns);

/// Counts the launches that each pattern names.
class LaunchCounter {
 public:
  explicit LaunchCounter(const std::vector<findings::LaunchPattern>& patterns) : patterns_(patterns) {}

  /// Says whether this launch, which those patterns name, is within the range of any.
  bool count(uint64_t naming);

 private:
  const std::vector<findings::LaunchPattern>& patterns_;
  std::array<std::atomic<uint64_t>, findings::LaunchPattern::kMost> counts_{};
};

}  // namespace warpsan::gpu
