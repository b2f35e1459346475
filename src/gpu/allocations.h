// The memory that the program has on the GPU, and some that it has freed.
#pragma once

#include <optional>

#include "capture/capture.h"
#include "gpu/call.h"

namespace warpsan::gpu {

void add_allocation(const Call& call, uint64_t address, uint64_t bytes, findings::ObjectKind kind,
                    bool ends_with_context = true);
/// Of the one that starts there.
std::optional<uint64_t> id_of_allocation(uint64_t address);
/// Unless another has taken its place.
void free_allocation(const Call& call, uint64_t address, uint64_t id);
void free_range(const Call& call, uint64_t address, uint64_t bytes);
/// The call may have ended any context, so the driver is asked which allocations are left.
void free_with_ended_contexts(const Call& call);
/// The program has got this range in some other way, so a pointer to it is no stale one.
void forget_freed(uint64_t address, uint64_t bytes);

/// The one that holds the address, or else one that is within `slack` bytes of it. It has no contents.
std::optional<capture::Buffer> allocation_near(uint64_t address, uint64_t slack);
findings::Pointee pointee_of(uint64_t address);
/// Where there may be any.
capture::AddressRange span_of_allocations();

void report_leaks();

}  // namespace warpsan::gpu
