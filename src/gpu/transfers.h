// Copies and memsets.
#pragma once

#include <string_view>

#include "gpu/call.h"

namespace warpsan::gpu {

/// For a function whose name starts with `cuMemcpy` or `cuMemset`.
Hook transfer_hook(std::string_view function);

}  // namespace warpsan::gpu
