#include "runtime/api/entry.h"
#include "runtime/contexts.h"
#include "runtime/graphs/capture.h"
#include "runtime/host/faults.h"
#include "runtime/memory/allocations.h"
#include "runtime/memory/pointers.h"
#include "runtime/schedule/schedule.h"
#include "support/align.h"

namespace warpsan::runtime {
namespace {

using findings::FailedCall;
using findings::ObjectKind;

/// The pointer is left null if the call fails, and for a size of 0 (both observed).
void allocate_to(Call& call, void** pointer, ObjectKind kind, size_t size, unsigned host_flags = 0) {
  Device& device = call.device();
  void*& result = call.deref(pointer, kind == ObjectKind::pinned ? "ptr" : "devPtr") = nullptr;
  require_safe_during_capture(call);
  if (size != 0) result = as_pointer(allocate(call, device, kind, size, {.host_flags = host_flags})->address);
}

uint64_t saturating_product(uint64_t a, uint64_t b) {
  uint64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

void cudaMalloc(Call& call, void** pointer, size_t size) { allocate_to(call, pointer, ObjectKind::device, size); }

void cudaMallocPitch(Call& call, void** pointer, size_t* pitch, size_t width, size_t height) {
  constexpr uint64_t kRowAlignment = 512;
  const uint64_t row = std::max(width, align_up(width, kRowAlignment));
  call.deref(pitch, "pitch") = row;
  cudaMalloc(call, pointer, saturating_product(row, height));
}

void cudaMalloc3D(Call& call, cudaPitchedPtr* pointer, cudaExtent extent) {
  cudaPitchedPtr& result = call.deref(pointer, "pitchedDevPtr") = {nullptr, 0, extent.width, extent.height};
  cudaMallocPitch(call, &result.ptr, &result.pitch, extent.width, saturating_product(extent.height, extent.depth));
}

void cudaMallocManaged(Call& call, void** pointer, size_t size, unsigned flags) {
  call.require(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost, "flags", flags);
  allocate_to(call, pointer, ObjectKind::managed, size);
  HostExclusion& exclusion = call.runtime().schedule->races.exclusion;
  if (exclusion.is_on() && size != 0) exclusion.add(*find_live(call.runtime(), address_of(*pointer)), flags);
}

void cudaHostAlloc(Call& call, void** pointer, size_t size, unsigned flags) {
  constexpr unsigned kAllFlags = cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined;
  call.require((flags & ~kAllFlags) == 0, "flags", flags);
  allocate_to(call, pointer, ObjectKind::pinned, size, flags);
}

void cudaMallocHost(Call& call, void** pointer, size_t size) { cudaHostAlloc(call, pointer, size, 0); }

/// Freeing waits for the device, unless the memory is from a pool.
void free_now(Call& call, const std::shared_ptr<memory::Allocation>& allocation) {
  Runtime& runtime = call.runtime();
  const AllocationDetails* details = details_of(runtime, *allocation);
  if (details != nullptr && details->pool) {
    runtime.schedule->races.check_free(call, *allocation);
  } else {
    wait(call, &call.device_at(allocation->object.device));
  }
  runtime.schedule->release_soon(runtime, allocation, call.origin());
}

void cudaFree(Call& call, void* pointer) {
  call.device();
  require_safe_during_capture(call);
  if (pointer != nullptr) free_now(call, find_to_free(call, pointer, {ObjectKind::device, ObjectKind::managed}));
}

void cudaFreeHost(Call& call, void* pointer) {
  call.device();
  require_safe_during_capture(call);
  if (pointer != nullptr) free_now(call, find_to_free(call, pointer, {ObjectKind::pinned}));
}

void require_unregistered(Call& call, uint64_t start, uint64_t size) {
  std::vector<uint64_t> addresses{start, start + size - 1};
  if (call.runtime().schedule->races.may_be_registered({start, start + size})) {
    for (const auto& other : call.runtime().memory.live_allocations()) {
      if (other->object.kind == ObjectKind::registered && other->address - start < size)
        addresses.push_back(other->address);
    }
  }
  for (const uint64_t address : addresses) {
    const auto known = find_whole(call.runtime(), address);
    if (!known) continue;
    const bool is_registered = known->object.kind == ObjectKind::registered;
    call.fail(is_registered ? cudaErrorHostMemoryAlreadyRegistered : cudaErrorInvalidValue,
              FailedCall{.problem = FailedCall::Problem::already_registered,
                         .related = known->object.allocated,
                         .is_probe = is_registered});
  }
}

void cudaHostRegister(Call& call, std::byte* pointer, size_t size, unsigned flags) {
  constexpr unsigned kAllFlags =
      cudaHostRegisterPortable | cudaHostRegisterMapped | cudaHostRegisterIoMemory | cudaHostRegisterReadOnly;
  const Device& device = call.device();
  call.deref(pointer, "ptr");
  call.require(size != 0, "size", 0);
  call.require((flags & ~kAllFlags) == 0, "flags", flags);
  require_unregistered(call, address_of(pointer), size);
  call.require_at_most(accessible_bytes(address_of(pointer), size, false), "size", size);
  // Probing every page for writing would give each of them memory.
  const auto is_writable = [&](size_t offset) { return accessible_bytes(address_of(pointer) + offset, 1, true) == 1; };
  const bool is_read_only = (flags & cudaHostRegisterReadOnly) != 0;
  call.require(is_read_only || (is_writable(0) && is_writable(size - 1)), "flags (for read-only memory)", flags);
  const auto allocation = call.runtime().memory.adopt(
      pointer, {.kind = ObjectKind::registered, .size = size, .device = device.ordinal(), .allocated = call.origin()});
  allocation->is_read_only = is_read_only;
  call.runtime().schedule->races.memory_registered(*allocation);
  note_created(allocation->address);
  note_registered(allocation->address);
  if (flags != 0) call.runtime().allocation_details[allocation->object.id].host_flags = flags;
}

void cudaHostUnregister(Call& call, void* pointer) {
  call.device();
  free_now(call, find_to_free(call, pointer, {ObjectKind::registered}, cudaErrorHostMemoryNotRegistered));
}

}  // namespace

EntryPoints allocation_entry_points() {
  return {
      WARPSAN_ENTRY(cudaMalloc),         WARPSAN_ENTRY(cudaMallocPitch), WARPSAN_ENTRY(cudaMalloc3D),
      WARPSAN_ENTRY(cudaMallocManaged),  WARPSAN_ENTRY(cudaHostAlloc),   WARPSAN_ENTRY(cudaMallocHost),
      WARPSAN_ENTRY(cudaFree),           WARPSAN_ENTRY(cudaFreeHost),    WARPSAN_ENTRY(cudaHostRegister),
      WARPSAN_ENTRY(cudaHostUnregister),
  };
}

}  // namespace warpsan::runtime
