// Allocations, pools, managed memory, and questions about pointers.
#include <cstring>

#include "driver/api/entry.h"
#include "driver/mappings.h"
#include "runtime/memory/allocations.h"
#include "runtime/memory/pointers.h"
#include "runtime/work.h"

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

/// The part of an allocation that has memory behind it. In a reserved range that is one mapping, or nothing.
struct Backing {
  uint64_t address = 0, size = 0, id = 0;
  int device = cudaInvalidDeviceId;
};

Backing backing_of(const Allocation& allocation, uint64_t address) {
  const findings::Object& object = allocation.object;
  if (!runtime::is_reservation(object)) return {allocation.address, object.size, object.id, object.device};
  const Mapping* mapping = find_mapping(address);
  if (mapping == nullptr) return {.device = object.device};
  return {mapping->address, mapping->size, mapping->memory->handle, mapping->memory->device};
}

/// What the current device may do with the memory.
unsigned access_to(Call& call, const Allocation& allocation, uint64_t address) {
  const runtime::Device& device = call.device();
  const findings::Object& object = allocation.object;
  if (const Mapping* mapping = find_mapping(address)) return mapping->access_of(device.ordinal());
  if (runtime::is_reservation(object)) return CU_POINTER_ATTRIBUTE_ACCESS_FLAG_NONE;
  if (allocation.is_read_only) return CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READ;
  const uint64_t link =
      allocation.pool_access ? *allocation.pool_access >> device.ordinal() : device.state.peers >> object.device;
  const bool is_open = runtime::is_host_memory(object.kind) || object.device == device.ordinal() || (link & 1) != 0;
  return is_open ? CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE : CU_POINTER_ATTRIBUTE_ACCESS_FLAG_NONE;
}

void get_address_range(Call& call, void** base, size_t* size, const void* pointer) {
  const Backing backing = backing_of(*known_allocation(call, pointer, cudaErrorSymbolNotFound), address_of(pointer));
  if (backing.size == 0) Call::fail_as_reported(cudaErrorSymbolNotFound);
  set_if_wanted(base, as_pointer(backing.address));
  set_if_wanted(size, backing.size);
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
  const Backing backing = allocation != nullptr ? backing_of(*allocation, address) : Backing{};
  const bool is_managed = object.kind == ObjectKind::managed;
  const bool is_on_host = runtime::is_host_memory(object.kind);
  constexpr int kDecompresses = 21;  // Added in CUDA 12.8.
  if (static_cast<int>(attribute) == kDecompresses) return integer(false);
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
      return word(object.id);
    case CU_POINTER_ATTRIBUTE_MEMORY_BLOCK_ID:
      return word(backing.id);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
      return integer(is_managed);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
      return {static_cast<uint64_t>(backing.device), sizeof(int)};
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
      return word(start);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
      return word(object.size);
    case CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR:
      return word(backing.address);
    case CU_POINTER_ATTRIBUTE_MAPPING_SIZE:
      return word(backing.size);
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
      return word(pool);
    case CU_POINTER_ATTRIBUTE_ACCESS_FLAGS:
      return integer(allocation != nullptr ? access_to(call, *allocation, address) : 0);
    case CU_POINTER_ATTRIBUTE_MAPPED:
      return integer(backing.size != 0);
    case CU_POINTER_ATTRIBUTE_SYNC_MEMOPS:
      return integer(details != nullptr && details->makes_host_wait);
    case CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE:
    case CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE:
    case CU_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES:
      return integer(0);
    default:
      call.require(attribute == CU_POINTER_ATTRIBUTE_P2P_TOKENS, "attribute", attribute);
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

void set_attribute(Call& call, const unsigned* value, CUpointer_attribute attribute, const void* pointer) {
  call.require(attribute == CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, "attribute", attribute);
  const bool is_set = call.deref(value, "value") != 0;
  const auto allocation = find_whole(call.runtime(), address_of(pointer));
  call.require(allocation != nullptr, "ptr", static_cast<int64_t>(address_of(pointer)));
  bool& makes_host_wait = call.runtime().allocation_details[allocation->object.id].makes_host_wait;
  // The copies and memsets that have returned early are in that stream.
  if (!std::exchange(makes_host_wait, is_set) && is_set)
    wait(call, call.device_at(allocation->object.device).legacy_stream.get());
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
      own<set_attribute>("cuPointerSetAttribute"),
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
