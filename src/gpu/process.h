// What all parts of libwarpsan-gpu.so share.
#pragma once

#include <atomic>

#include "findings/gpu_options.h"
#include "findings/transport/channel.h"

namespace warpsan::gpu {

struct Process {
  findings::Channel& channel = findings::Channel::instance();
  const findings::GpuOptions options = findings::GpuOptions::from_environment();
  std::atomic<findings::FindingId> fault = 0;  ///< The latest error that has stuck.

  bool is_second_run() const { return options.traced_fault != 0; }
  bool takes_captures() const { return !options.checked.empty() || !options.kept.empty(); }
  /// With memory::kFreshWord.
  bool fills_new_memory() const { return !options.checked.empty() && !is_second_run(); }
};

/// Never destroyed, like the rest of this library's state: CUDA is called until the very end.
inline Process& process() {
  static Process& only = *new Process;
  return only;
}

}  // namespace warpsan::gpu
