// What batches of copies and of prefetches share.
#pragma once

#include <vector>

#include "runtime/call.h"

namespace warpsan::runtime {

/// Fails the call for the legacy stream.
std::shared_ptr<Stream> stream_for_batch(Call& call, cudaStream_t handle);

/// A batch lists each setting once, with the index of the first operation that has it. This gives each operation's.
std::vector<size_t> settings_by_operation(Call& call, size_t operations, const size_t* starts, size_t settings,
                                          const char* starts_argument, const char* settings_argument);

}  // namespace warpsan::runtime
