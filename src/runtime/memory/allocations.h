// Allocating and freeing on the program's behalf, with each device's memory accounted for.
#pragma once

#include <initializer_list>
#include <memory>
#include <span>

#include "runtime/call.h"

namespace warpsan::runtime {

/// Fails the call if there is no room. `size` is above 0.
std::shared_ptr<memory::Allocation> allocate(Call& call, Device& device, findings::ObjectKind kind, uint64_t size,
                                             AllocationDetails details = {});

[[noreturn]] void fail_to_allocate(Call& call, uint64_t size, uint64_t room);

/// The live allocation of one of these kinds that starts at `pointer`. Fails the call for any other pointer.
std::shared_ptr<memory::Allocation> find_to_free(Call& call, const void* pointer,
                                                 std::initializer_list<findings::ObjectKind> kinds,
                                                 cudaError_t error_for_host_memory = cudaErrorInvalidValue);

void release(Runtime& runtime, memory::Allocation& allocation, const findings::Origin& origin);

/// A range of addresses for the driver's virtual memory management, which belongs to no context.
bool is_reservation(const findings::Object& object);

/// As when the host waits: each keeps no more than its release threshold.
void trim_pools(Runtime& runtime);
/// A bit for each device that may use a pool's or a graph's memory, after these changes.
uint64_t changed_access(Call& call, uint64_t access, std::span<const cudaMemAccessDesc> changes);

/// Null if it has none.
const AllocationDetails* details_of(const Runtime& runtime, const memory::Allocation& allocation);

/// For the C library's free, and so for delete. If the pointer is CUDA's, this reports it and returns true.
bool catch_host_free(void* pointer);
/// For the same: reports a block that is still registered. It takes no lock for any other.
void check_host_free(void* pointer);
void note_registered(uint64_t start);

}  // namespace warpsan::runtime
