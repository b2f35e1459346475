#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "findings/messages.h"

namespace warpsan::findings {

/// A call stack as addresses in this process, innermost first.
class RawStack {
 public:
  static RawStack capture();

  /// Equal for equal stacks.
  std::string_view bytes() const { return {reinterpret_cast<const char*>(addresses_.data()), depth_ * sizeof(void*)}; }

  /// In a form that keeps its meaning after the process has gone.
  HostStack by_module() const;

 private:
  /// Deep enough to get out of Thrust's dispatch layers in a build without inlining.
  static constexpr size_t kMaxDepth = 64;

  std::array<uintptr_t, kMaxDepth> addresses_{};
  size_t depth_ = 0;
};

}  // namespace warpsan::findings
