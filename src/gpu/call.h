// A call of the real runtime or driver, as CUPTI shows it, and who hears of which.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "findings/evidence/host.h"
#include "gpu/cupti.h"

namespace warpsan::gpu {

struct Call {
  const CallbackData& data;
  Domain domain;
  /// The program's own call, which is this one unless the runtime has made it: "cudaMalloc".
  const char* outermost;
  bool uses_per_thread_stream;

  /// `Struct` has the function's first few parameters.
  template <typename Struct>
  const Struct& arguments() const {
    return *static_cast<const Struct*>(data.arguments);
  }
  int result() const { return *static_cast<const int*>(data.result); }
  CUstream stream(CUstream given) const {
    return given == nullptr && uses_per_thread_stream ? CU_STREAM_PER_THREAD : given;
  }

  findings::Origin origin() const;
  /// With Python's lines, even if it has to wait for them. For use only while no lock is held.
  findings::Origin full_origin() const;
};

/// What to do around the driver's function of this name, less any `_v2` and `_ptsz`.
struct Hook {
  std::string_view function;
  void (*after_success)(const Call&) = nullptr;
  void (*before)(const Call&) = nullptr;
  void (*after_failure)(const Call&) = nullptr;
};

using Hooks = std::span<const Hook>;

}  // namespace warpsan::gpu
