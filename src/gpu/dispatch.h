#pragma once

namespace warpsan::gpu {

/// Starts to listen to this process's calls, unless that is done. It does not start CUDA.
void attach();

}  // namespace warpsan::gpu
