// What a pointer that the program passes points to.
#pragma once

#include <memory>

#include "runtime/call.h"

namespace warpsan::runtime {

/// The live allocation that holds the address, if CUDA's host functions know of one.
std::shared_ptr<memory::Allocation> find_live(const Runtime& runtime, uint64_t address);
/// The same, but blind to the pools that the program runs inside it.
std::shared_ptr<memory::Allocation> find_whole(const Runtime& runtime, uint64_t address);

/// Whether the host can use memory of this kind directly.
bool is_host_memory(findings::ObjectKind kind);

/// For a finding; slower than the look-ups that a correct call needs.
findings::Pointee describe_pointer(Call& call, uint64_t address);

/// Fails the call, with no finding of its own, if an earlier finding left the program with this bad pointer.
void blame_earlier_finding(Call& call, const findings::Pointee& pointer);

}  // namespace warpsan::runtime
