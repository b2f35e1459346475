#pragma once

#include <shared_mutex>

namespace warpsan::memory {

/// Guards every AddressSpace. Hold it across a fork, and make it anew in the child.
std::shared_mutex& address_space_lock();

}  // namespace warpsan::memory
