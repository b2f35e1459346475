#pragma once

#include <cstdint>

#include "device/profile.h"

namespace warpsan::device {

/// What one block of a launch takes from a multiprocessor.
struct BlockNeeds {
  uint64_t threads = 1;
  uint64_t shared_bytes = 0;  ///< Static and dynamic.
  uint32_t registers_per_thread = 0;
};

/// A block's shared memory is a multiple of this many bytes.
uint64_t shared_memory_unit(const Profile& profile);

/// The largest block whose registers fit.
uint32_t max_threads_per_block(const Profile& profile, uint32_t registers_per_thread);

/// How many such blocks a multiprocessor holds at once; 0 if one is too large.
uint32_t blocks_per_multiprocessor(const Profile& profile, const BlockNeeds& needs);

}  // namespace warpsan::device
