#pragma once

#include <string_view>

namespace warpsan::compile {

/// The name of the shared array that stands for the GPU's own, where cooperative groups keeps its barriers.
inline constexpr std::string_view kReservedSharedName = "reserved shared memory";

}  // namespace warpsan::compile
