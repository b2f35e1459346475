// Questions about pointers and symbols, and hints about managed memory, which has only one place to be here.
#include "runtime/pointers.h"

#include "runtime/allocations.h"
#include "runtime/api/entry.h"
#include "runtime/loading.h"
#include "runtime/regions.h"

namespace warpsan::runtime {
namespace {

using findings::FailedCall;
using findings::ObjectKind;

cudaMemoryType memory_type(ObjectKind kind) {
  if (kind == ObjectKind::managed) return cudaMemoryTypeManaged;
  return is_host_memory(kind) ? cudaMemoryTypeHost : cudaMemoryTypeDevice;
}

/// Sets the fields one by one, since the struct is shorter in CUDA 12.
void cudaPointerGetAttributes(Call& call, cudaPointerAttributes* attributes, void* pointer) {
  cudaPointerAttributes& result = call.deref(attributes, "attributes");
  const auto allocation = find_live(call.runtime(), address_of(pointer));
  result.type = allocation ? memory_type(allocation->object.kind) : cudaMemoryTypeUnregistered;
  result.device = allocation ? allocation->object.device : cudaInvalidDeviceId;
  result.devicePointer = allocation ? pointer : nullptr;
  result.hostPointer = result.type != cudaMemoryTypeDevice ? pointer : nullptr;
}

std::shared_ptr<memory::Allocation> find_pinned(Call& call, const void* pointer) {
  call.device();
  auto allocation = find_live(call.runtime(), address_of(pointer));
  if (allocation && is_host_memory(allocation->object.kind)) return allocation;
  blame_earlier_finding(call, describe_pointer(call, address_of(pointer)));
  call.fail(cudaErrorInvalidValue, FailedCall{.problem = FailedCall::Problem::not_pinned,
                                              .related = allocation ? allocation->object.allocated : std::nullopt});
}

void cudaHostGetDevicePointer(Call& call, void** device_pointer, void* pointer, unsigned flags) {
  call.require(flags == 0, "flags", flags);
  find_pinned(call, pointer);
  call.deref(device_pointer, "pDevice") = pointer;
}

void cudaHostGetFlags(Call& call, unsigned* flags, void* pointer) {
  const AllocationDetails* details = details_of(call.runtime(), *find_pinned(call, pointer));
  call.deref(flags, "pFlags") = cudaHostAllocMapped | (details != nullptr ? details->host_flags : 0);
}

void cudaGetSymbolAddress(Call& call, void** pointer, const void* symbol) {
  call.deref(pointer, "devPtr") = as_pointer(find_variable(call, call.device(), symbol)->address);
}

void cudaGetSymbolSize(Call& call, size_t* size, const void* symbol) {
  call.deref(size, "size") = find_variable(call, call.device(), symbol)->size();
}

void check_managed_range(Call& call, const void* pointer, size_t bytes) {
  call.device();
  const auto allocation = call.runtime().memory.nearest(address_of(pointer));
  if (pointer != nullptr && (!allocation || allocation->object.kind != ObjectKind::managed)) {
    call.fail(cudaErrorInvalidValue, FailedCall{.problem = FailedCall::Problem::not_managed,
                                                .related = allocation ? allocation->object.allocated : std::nullopt});
  }
  check_device_region(call, {.address = address_of(pointer)}, {bytes});
}

void check_location(Call& call, cudaMemLocation location) {
  if (location.type == cudaMemLocationTypeDevice) call.device_at(location.id);
}

cudaMemLocation location_of(int device) {
  return {device == cudaCpuDeviceId ? cudaMemLocationTypeInvalid : cudaMemLocationTypeDevice, device};
}

void cudaMemPrefetchAsync(Call& call, const void* pointer, size_t bytes, cudaMemLocation location, unsigned flags,
                          cudaStream_t stream) {
  call.stream(stream);
  call.require(flags == 0, "flags", flags);
  check_location(call, location);
  check_managed_range(call, pointer, bytes);
}

void prefetch_to_ordinal(Call& call, const void* pointer, size_t bytes, int device, cudaStream_t stream) {
  cudaMemPrefetchAsync(call, pointer, bytes, location_of(device), 0, stream);
}

void cudaMemAdvise(Call& call, const void* pointer, size_t bytes, cudaMemoryAdvise advice, cudaMemLocation location) {
  call.require(advice >= cudaMemAdviseSetReadMostly && advice <= cudaMemAdviseUnsetAccessedBy, "advice", advice);
  if (advice == cudaMemAdviseSetPreferredLocation || advice >= cudaMemAdviseSetAccessedBy) {
    check_location(call, location);
  }
  check_managed_range(call, pointer, bytes);
}

void advise_for_ordinal(Call& call, const void* pointer, size_t bytes, cudaMemoryAdvise advice, int device) {
  cudaMemAdvise(call, pointer, bytes, advice, location_of(device));
}

void cudaStreamAttachMemAsync(Call& call, cudaStream_t stream, const void* pointer, size_t bytes, unsigned flags) {
  call.stream(stream);
  call.require(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost || flags == cudaMemAttachSingle, "flags",
               flags);
  check_managed_range(call, pointer, std::max<size_t>(bytes, 1));
}

}  // namespace

EntryPoints pointer_entry_points() {
  return {
      WARPSAN_ENTRY(cudaPointerGetAttributes),
      WARPSAN_ENTRY(cudaHostGetDevicePointer),
      WARPSAN_ENTRY(cudaHostGetFlags),
      WARPSAN_ENTRY(cudaGetSymbolAddress),
      WARPSAN_ENTRY(cudaGetSymbolSize),
      WARPSAN_ENTRY(cudaStreamAttachMemAsync),
      WARPSAN_ENTRY(cudaMemPrefetchAsync).since(kCuda13),
      WARPSAN_ENTRY(cudaMemPrefetchAsync).named("cudaMemPrefetchAsync_v2"),
      entry<"cudaMemPrefetchAsync", prefetch_to_ordinal>().before(kCuda13),
      WARPSAN_ENTRY(cudaMemAdvise).since(kCuda13),
      WARPSAN_ENTRY(cudaMemAdvise).named("cudaMemAdvise_v2"),
      entry<"cudaMemAdvise", advise_for_ordinal>().before(kCuda13),
  };
}

}  // namespace warpsan::runtime
