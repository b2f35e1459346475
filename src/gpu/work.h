// What a launch asks of the GPU. The pointers in it are good only during its call.
#pragma once

#include <variant>
#include <vector>

#include "capture/capture.h"
#include "gpu/modules.h"

namespace warpsan::gpu {

struct KernelWork {
  void* handle = nullptr;
  Kernel kernel;
  Dim3 grid, block;
  unsigned dynamic_shared_bytes = 0;
  void** parameters = nullptr;
  void** extra = nullptr;  ///< The other way of passing them.
  Dim3 cluster;
  bool cooperative = false;

  findings::LaunchInfo describe(findings::StackId stack) const {
    return {kernel.name->symbol, grid, block, dynamic_shared_bytes, 0, stack};
  }
};

using Work = std::variant<KernelWork, capture::Copy, capture::Fill>;

}  // namespace warpsan::gpu
