// The memory that the program has on the GPU, and some that it has freed.
#pragma once

#include <optional>

#include "capture/capture.h"
#include "gpu/call.h"

namespace warpsan::gpu {

Hooks allocation_hooks();

/// The one that holds the address, or else one that is within `slack` bytes of it. It has no contents.
std::optional<capture::Buffer> allocation_near(uint64_t address, uint64_t slack);
findings::Pointee pointee_of(uint64_t address);
/// Where there may be any.
capture::AddressRange span_of_allocations();

/// Whether new memory is filled with memory::kFreshWord.
bool fills_new_memory();

void report_leaks();

}  // namespace warpsan::gpu
