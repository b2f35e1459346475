// Allocating and freeing on the program's behalf, with each device's memory accounted for.
#pragma once

#include <initializer_list>
#include <memory>

#include "runtime/call.h"

namespace warpsan::runtime {

/// Fails the call if there is no room. `size` is above 0.
std::shared_ptr<memory::Allocation> allocate(Call& call, Device& device, findings::ObjectKind kind, uint64_t size,
                                             AllocationDetails details = {});

/// The live allocation of one of these kinds that starts at `pointer`. Fails the call for any other pointer.
std::shared_ptr<memory::Allocation> find_to_free(Call& call, const void* pointer,
                                                 std::initializer_list<findings::ObjectKind> kinds,
                                                 cudaError_t error_for_host_memory = cudaErrorInvalidValue);

void release(Runtime& runtime, memory::Allocation& allocation, const findings::Origin& origin);

/// Null if it has none.
const AllocationDetails* details_of(const Runtime& runtime, const memory::Allocation& allocation);

/// For the C library's free, and so for delete. If the pointer is CUDA's, this reports it and returns true.
bool catch_host_free(void* pointer);

}  // namespace warpsan::runtime
