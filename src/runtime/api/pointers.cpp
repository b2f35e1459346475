// Questions about pointers and symbols.
#include "runtime/memory/pointers.h"

#include "runtime/api/entry.h"
#include "runtime/kernels/loading.h"
#include "runtime/memory/allocations.h"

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
  const auto allocation = find_whole(call.runtime(), address_of(pointer));
  result.type = allocation ? memory_type(allocation->object.kind) : cudaMemoryTypeUnregistered;
  result.device = allocation ? allocation->object.device : cudaInvalidDeviceId;
  result.devicePointer = allocation ? pointer : nullptr;
  result.hostPointer = result.type != cudaMemoryTypeDevice ? pointer : nullptr;
}

std::shared_ptr<memory::Allocation> find_pinned(Call& call, const void* pointer) {
  call.device();
  auto allocation = find_whole(call.runtime(), address_of(pointer));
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

}  // namespace

EntryPoints pointer_entry_points() {
  return {
      WARPSAN_ENTRY(cudaPointerGetAttributes), WARPSAN_ENTRY(cudaHostGetDevicePointer), WARPSAN_ENTRY(cudaHostGetFlags),
      WARPSAN_ENTRY(cudaGetSymbolAddress),     WARPSAN_ENTRY(cudaGetSymbolSize),
  };
}

}  // namespace warpsan::runtime
