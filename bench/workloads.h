#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "device.h"

namespace warpsan::bench {

/// A workload whose inputs are on the device.
struct Job {
  enum class Element : char { unsigned_int = 'I', real = 'f' };  ///< As Python's `array` names them.

  std::function<void()> launch;
  int repeats = 1;  ///< Calls of `launch` in one timed run.
  Buffer result;
  Element element = Element::real;
};

struct Workload {
  std::string_view name;  ///< Also that of its files in kernels/.
  /// The work is about proportional to `scale`. At 1 it takes PoCL 0.2 to 2 s on two cores.
  Job (*prepare)(Device& device, double scale);
};

std::span<const Workload> workloads();

}  // namespace warpsan::bench
