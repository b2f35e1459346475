// Reads from the GPU all that a launch can reach. Functions throw replay::Obstructed.
#pragma once

#include <span>

#include "capture/capture.h"
#include "gpu/work.h"
#include "replay/programs.h"

namespace warpsan::gpu {

/// Of a kernel that could be replayed.
const replay::Outline& outline_of(const Kernel& kernel, replay::Programs& programs);

/// Before the work is given to `stream`. `spare` is one that is no longer needed, whose memory is used again.
capture::Capture take_snapshot(std::span<const Work> work, CUstream stream, const findings::Origin& call,
                               replay::Programs& programs, capture::Capture spare);

/// Once the work is done.
void add_results(capture::Capture& capture, CUstream stream);

/// Once it has faulted.
void add_host_memory(capture::Capture& capture);

}  // namespace warpsan::gpu
