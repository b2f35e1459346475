#pragma once

namespace warpsan::runtime {

/// Whether `host_symbol` is in an executable or library, and the calling thread is running static constructors.
/// It is constructors that register kernels and variables, each translation unit in its turn.
bool may_yet_be_registered(const void* host_symbol);

}  // namespace warpsan::runtime
