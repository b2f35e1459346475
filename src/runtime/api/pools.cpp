// The stream-ordered allocator. A pool only keeps count: unlike a real one, it does not hand freed memory out again.
#include "runtime/allocations.h"
#include "runtime/api/entry.h"
#include "runtime/graphs/capture.h"
#include "runtime/work.h"

namespace warpsan::runtime {
namespace {

using findings::ObjectKind;

const std::shared_ptr<Pool>& default_pool(Call& call, Device& device) {
  if (!device.default_pool) device.default_pool = call.runtime().pools.create(device.ordinal(), call.origin());
  return device.default_pool;
}

const std::shared_ptr<Pool>& current_pool(Call& call, Device& device) {
  return device.current_pool && !device.current_pool->destroyed ? device.current_pool : default_pool(call, device);
}

void allocate_in_order(Call& call, void** pointer, size_t size, const std::shared_ptr<Pool>& pool, Stream& stream) {
  void*& result = call.deref(pointer, "devPtr") = nullptr;
  if (size == 0) return;
  if (!capture_of(call, stream)) require_safe_during_capture(call);
  const auto allocation = allocate(call, call.device_at(pool->device), ObjectKind::device, size, {.pool = pool});
  result = as_pointer(allocation->address);
  submit(call, stream, StreamAllocation{allocation});
}

void cudaMallocAsync(Call& call, void** pointer, size_t size, cudaStream_t handle) {
  const auto stream = call.stream(handle);
  allocate_in_order(call, pointer, size, current_pool(call, call.device_at(stream->device)), *stream);
}

void cudaMallocFromPoolAsync(Call& call, void** pointer, size_t size, cudaMemPool_t pool, cudaStream_t stream) {
  allocate_in_order(call, pointer, size, call.pool(pool), *call.stream(stream));
}

void cudaFreeAsync(Call& call, void* pointer, cudaStream_t handle) {
  const auto stream = call.stream(handle);
  if (pointer != nullptr) submit(call, *stream, StreamFree{find_to_free(call, pointer, {ObjectKind::device})});
}

void cudaDeviceGetDefaultMemPool(Call& call, cudaMemPool_t* pool, int device) {
  call.deref(pool, "memPool") = as_pointer<cudaMemPool_t>(default_pool(call, call.device_at(device))->handle);
}

void cudaDeviceGetMemPool(Call& call, cudaMemPool_t* pool, int device) {
  call.deref(pool, "memPool") = as_pointer<cudaMemPool_t>(current_pool(call, call.device_at(device))->handle);
}

void cudaDeviceSetMemPool(Call& call, int ordinal, cudaMemPool_t handle) {
  Device& device = call.device_at(ordinal);
  const auto pool = call.pool(handle);
  call.require_on_device(*pool, ordinal);
  device.current_pool = pool;
}

void cudaMemPoolCreate(Call& call, cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  const cudaMemPoolProps& wanted = call.deref(properties, "poolProps");
  call.require(wanted.allocType != cudaMemAllocationTypeInvalid, "poolProps->allocType", wanted.allocType);
  if (wanted.location.type != cudaMemLocationTypeDevice || wanted.allocType != cudaMemAllocationTypePinned) {
    call.fail_unsupported(findings::UnsupportedUse::What::feature, "pools of host or managed memory");
  }
  cudaMemPool_t& result = call.deref(pool, "memPool");
  const int device = call.device_at(wanted.location.id).ordinal();
  result = as_pointer<cudaMemPool_t>(call.runtime().pools.create(device, call.origin())->handle);
}

void cudaMemPoolDestroy(Call& call, cudaMemPool_t handle) {
  const auto pool = call.pool(handle);
  call.require(pool != call.device_at(pool->device).default_pool, "memPool", static_cast<int64_t>(pool->handle));
  call.runtime().pools.destroy(*pool, call.origin());
}

void cudaMemPoolTrimTo(Call& call, cudaMemPool_t pool, size_t /*bytes_to_keep*/) { call.pool(pool); }

/// These attributes are ints, and the others 64 bits wide.
bool is_reuse_policy(cudaMemPoolAttr attribute) {
  return attribute >= cudaMemPoolReuseFollowEventDependencies && attribute <= cudaMemPoolReuseAllowInternalDependencies;
}

bool is_high_water_mark(cudaMemPoolAttr attribute) {
  return attribute == cudaMemPoolAttrReservedMemHigh || attribute == cudaMemPoolAttrUsedMemHigh;
}

void cudaMemPoolSetAttribute(Call& call, cudaMemPool_t handle, cudaMemPoolAttr attribute, const int* value) {
  const auto pool = call.pool(handle);
  call.deref(value, "value");
  if (is_reuse_policy(attribute)) {
    pool->settings[attribute] = *value;
  } else if (is_high_water_mark(attribute)) {
    pool->most_used = pool->used;
  } else {
    call.require(attribute == cudaMemPoolAttrReleaseThreshold, "attr", attribute);
    pool->settings[attribute] = *reinterpret_cast<const uint64_t*>(value);
  }
}

void cudaMemPoolGetAttribute(Call& call, cudaMemPool_t handle, cudaMemPoolAttr attribute, int* value) {
  const auto pool = call.pool(handle);
  auto& wide = reinterpret_cast<uint64_t&>(call.deref(value, "value"));
  if (is_reuse_policy(attribute)) {
    *value = static_cast<int>(pool->settings.try_emplace(attribute, 1).first->second);
  } else if (is_high_water_mark(attribute)) {
    wide = pool->most_used;
  } else if (attribute == cudaMemPoolAttrReleaseThreshold) {
    wide = pool->settings[attribute];
  } else {
    call.require(attribute == cudaMemPoolAttrReservedMemCurrent || attribute == cudaMemPoolAttrUsedMemCurrent, "attr",
                 attribute);
    wide = pool->used;
  }
}

}  // namespace

EntryPoints pool_entry_points() {
  return {
      WARPSAN_ENTRY(cudaMallocAsync),         WARPSAN_ENTRY(cudaMallocFromPoolAsync),
      WARPSAN_ENTRY(cudaFreeAsync),           WARPSAN_ENTRY(cudaDeviceGetDefaultMemPool),
      WARPSAN_ENTRY(cudaDeviceGetMemPool),    WARPSAN_ENTRY(cudaDeviceSetMemPool),
      WARPSAN_ENTRY(cudaMemPoolCreate),       WARPSAN_ENTRY(cudaMemPoolDestroy),
      WARPSAN_ENTRY(cudaMemPoolTrimTo),       WARPSAN_ENTRY(cudaMemPoolSetAttribute),
      WARPSAN_ENTRY(cudaMemPoolGetAttribute),
  };
}

}  // namespace warpsan::runtime
