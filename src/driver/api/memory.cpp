// Allocations, pools, managed memory, and questions about pointers.
#include <cstring>

#include "driver/api/entry.h"
#include "runtime/memory/allocations.h"
#include "runtime/memory/pointers.h"

namespace warpsan::driver {
namespace {

using findings::ObjectKind;
using memory::Allocation;

// Unlike the runtime, the driver refuses a size of 0.

void allocate(Call& call, void** pointer, size_t bytes) {
  call.require(bytes != 0, "bytesize", 0);
  forward<"cudaMalloc">(call, &call.deref(pointer, "dptr"), bytes);
}

void allocate_managed(Call& call, void** pointer, size_t bytes, unsigned flags) {
  call.require(bytes != 0, "bytesize", 0);
  forward<"cudaMallocManaged">(call, &call.deref(pointer, "dptr"), bytes, flags);
}

void allocate_pitched(Call& call, void** pointer, size_t* pitch, size_t width, size_t height, unsigned element_bytes) {
  call.require(element_bytes == 4 || element_bytes == 8 || element_bytes == 16, "ElementSizeBytes", element_bytes);
  call.require(width != 0 && height != 0, width == 0 ? "WidthInBytes" : "Height", 0);
  forward<"cudaMallocPitch">(call, &call.deref(pointer, "dptr"), pitch, width, height);
}

/// Asking is how a program tells CUDA's pointers from others, so the failure is no finding.
std::shared_ptr<Allocation> known_allocation(Call& call, const void* pointer, cudaError_t error) {
  auto allocation = find_whole(call.runtime(), address_of(pointer));
  if (!allocation) Call::fail_as_reported(error);
  return allocation;
}

void get_address_range(Call& call, void** base, size_t* size, const void* pointer) {
  const auto allocation = known_allocation(call, pointer, cudaErrorSymbolNotFound);
  set_if_wanted(base, as_pointer(allocation->address));
  set_if_wanted(size, allocation->size());
}

struct Answer {
  uint64_t value = 0;
  size_t bytes = sizeof(uint64_t);
};

/// For no allocation, the values that stand for "none".
Answer attribute_of(Call& call, const Allocation* allocation, uint64_t address, CUpointer_attribute attribute) {
  const auto word = [&](auto value) { return Answer{allocation != nullptr ? static_cast<uint64_t>(value) : 0}; };
  const auto integer = [&](auto value) { return Answer{word(value).value, sizeof(int)}; };
  const findings::Object none;
  const findings::Object& object = allocation != nullptr ? allocation->object : none;
  const runtime::AllocationDetails* details = allocation != nullptr ? details_of(call.runtime(), *allocation) : nullptr;
  const uint64_t pool = details != nullptr && details->pool ? details->pool->handle : 0;
  const uint64_t start = allocation != nullptr ? allocation->address : 0;
  const bool is_managed = object.kind == ObjectKind::managed;
  const bool is_on_host = runtime::is_host_memory(object.kind);
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
      return word(pool != 0 ? 0 : owner_of(call, start, object.device).handle);
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      return integer(is_on_host && !is_managed ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
      return word(address);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
      return word(is_on_host ? address : 0);
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
    case CU_POINTER_ATTRIBUTE_MEMORY_BLOCK_ID:
      return word(object.id);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
      return integer(is_managed);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
      return {static_cast<uint64_t>(allocation != nullptr ? object.device : cudaInvalidDeviceId), sizeof(int)};
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
    case CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR:
      return word(start);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
    case CU_POINTER_ATTRIBUTE_MAPPING_SIZE:
      return word(object.size);
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
      return word(pool);
    case CU_POINTER_ATTRIBUTE_ACCESS_FLAGS:
      return integer(CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE);
    case CU_POINTER_ATTRIBUTE_MAPPED:
      return integer(true);
    case CU_POINTER_ATTRIBUTE_SYNC_MEMOPS:
    case CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE:
    case CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE:
    case CU_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES:
      return integer(0);
    default:
      call.require(attribute > 0 && attribute <= CU_POINTER_ATTRIBUTE_MEMORY_BLOCK_ID + 1, "attribute", attribute);
      call.fail_unsupported(findings::UnsupportedUse::What::feature, "pointer attribute " + std::to_string(attribute));
  }
}

void write(Call& call, void* place, const Answer& answer) {
  std::memcpy(&call.deref(static_cast<std::byte*>(place), "data"), &answer.value, answer.bytes);
}

void get_attribute(Call& call, void* data, CUpointer_attribute attribute, const void* pointer) {
  const auto allocation = known_allocation(call, pointer, cudaErrorInvalidValue);
  const Answer answer = attribute_of(call, allocation.get(), address_of(pointer), attribute);
  if (attribute == CU_POINTER_ATTRIBUTE_HOST_POINTER && answer.value == 0)
    Call::fail_as_reported(cudaErrorInvalidValue);
  write(call, data, answer);
}

void get_attributes(Call& call, unsigned count, const CUpointer_attribute* attributes, void* const* data,
                    const void* pointer) {
  call.deref(attributes, "attributes");
  call.deref(data, "data");
  const auto allocation = find_whole(call.runtime(), address_of(pointer));
  for (unsigned i = 0; i < count; ++i)
    write(call, data[i], attribute_of(call, allocation.get(), address_of(pointer), attributes[i]));
}

}  // namespace

EntryPoints memory_entry_points() {
  return {
      own<allocate>("cuMemAlloc_v2").in_context(),
      own<allocate_pitched>("cuMemAllocPitch_v2").in_context(),
      own<allocate_managed>("cuMemAllocManaged").in_context(),
      twin("cuMemFree_v2", "cudaFree"),
      twin("cuMemAllocHost_v2", "cudaMallocHost").in_context(),
      twin("cuMemHostAlloc", "cudaHostAlloc").in_context(),
      twin("cuMemFreeHost", "cudaFreeHost"),
      twin("cuMemHostRegister", "cudaHostRegister").in_all_forms().in_context(),
      twin("cuMemHostUnregister", "cudaHostUnregister"),
      twin("cuMemHostGetDevicePointer_v2", "cudaHostGetDevicePointer").in_context(),
      twin("cuMemHostGetFlags", "cudaHostGetFlags"),
      twin("cuMemGetInfo_v2", "cudaMemGetInfo").in_context(),
      own<get_address_range>("cuMemGetAddressRange_v2"),
      own<get_attribute>("cuPointerGetAttribute"),
      own<get_attributes>("cuPointerGetAttributes"),
      twin("cuMemAllocAsync", "cudaMallocAsync"),
      twin("cuMemAllocFromPoolAsync", "cudaMallocFromPoolAsync"),
      twin("cuMemFreeAsync", "cudaFreeAsync"),
      twin("cuDeviceGetDefaultMemPool"),
      twin("cuDeviceGetMemPool"),
      twin("cuDeviceSetMemPool"),
      twin("cuMemGetDefaultMemPool"),
      twin("cuMemGetMemPool"),
      twin("cuMemSetMemPool"),
      twin("cuMemPoolCreate"),
      twin("cuMemPoolDestroy"),
      twin("cuMemPoolTrimTo"),
      twin("cuMemPoolGetAccess"),
      twin("cuMemPoolSetAccess"),
      twin("cuMemPoolGetAttribute"),
      twin("cuMemPoolSetAttribute"),
      twin("cuMemAdvise"),
      twin("cuMemAdvise_v2"),
      twin("cuMemPrefetchAsync"),
      twin("cuMemPrefetchAsync_v2"),
      twin("cuMemPrefetchBatchAsync"),
      twin("cuMemDiscardBatchAsync"),
      twin("cuMemDiscardAndPrefetchBatchAsync"),
      twin("cuMemRangeGetAttribute"),
      twin("cuMemRangeGetAttributes"),
  };
}

}  // namespace warpsan::driver
