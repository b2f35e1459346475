#pragma once

#include <cstdint>

namespace warpsan {

/// The host's, in bytes.
inline constexpr uint64_t kPage = 4096;

}  // namespace warpsan
