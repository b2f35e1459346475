// Waiting for the GPU without getting in the program's way.
#pragma once

#include <chrono>
#include <mutex>

#include "gpu/call.h"

namespace warpsan::gpu {

Hooks stream_hooks();

/// Whether work that is given to the stream goes into a graph.
bool is_capturing(CUstream stream);

/// While it lives, this thread's calls do not spoil a graph that another stream is capturing.
class BesideCaptures {
 public:
  BesideCaptures();
  ~BesideCaptures();
  BesideCaptures(const BesideCaptures&) = delete;
  BesideCaptures& operator=(const BesideCaptures&) = delete;

 private:
  bool is_needed_;
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

/// The work may be waiting for something that the host does next, so after this long the host is let go on.
inline constexpr std::chrono::seconds kPatience{10};

/// Gives the stream's error, or CUDA_ERROR_NOT_READY when patience runs out.
CUresult wait_for(CUstream stream);

/// So that nothing else changes memory under a launch that is compared. It does nothing if that could hang.
void wait_for_other_streams();

/// Held around each launch that is captured, and under --compare around all that changes memory.
std::recursive_mutex& turn_to_use_gpu();

}  // namespace warpsan::gpu
