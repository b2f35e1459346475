// The stream-ordered allocator. A pool only keeps count: unlike a real one, it does not hand freed memory out again.
#include <array>

#include "runtime/api/entry.h"
#include "runtime/graphs/capture.h"
#include "runtime/machine.h"
#include "runtime/memory/allocations.h"
#include "runtime/work.h"

namespace warpsan::runtime {
namespace {

using findings::ObjectKind;

/// A device, and a kind of memory.
struct Place {
  Device& device;
  ObjectKind kind = ObjectKind::device;
};

/// cudaMemPoolProps, with what CUDA 12.2 added.
struct PoolProperties {
  int type, handle_types;
  cudaMemLocation location;
  void* security;
  size_t max_bytes;
};

Place place_of(Call& call, cudaMemLocation location, int type) {
  constexpr int kManaged = 2, kHostNode = 3;
  call.require(type == cudaMemAllocationTypePinned || type == kManaged, "the type of allocation", type);
  const int where = location.type;
  call.require(where >= (type == kManaged ? 0 : 1) && where <= kHostNode, "location.type", where);
  const bool is_on_device = where == cudaMemLocationTypeDevice;
  if (is_on_device)
    call.require(location.id >= 0 && location.id < std::ssize(call.runtime().devices), "location.id", location.id);
  Device& device = call.device_at(is_on_device ? location.id : 0);
  if (type == kManaged) return {device, ObjectKind::managed};
  return {device, is_on_device ? ObjectKind::device : ObjectKind::pinned};
}

const std::shared_ptr<Pool>& create_pool(Call& call, Place place) {
  require_feature(call, place.device, "MemoryPoolsSupported");
  if (place.kind == ObjectKind::managed) require_feature(call, place.device, "ConcurrentManagedAccess");
  const auto& pool = call.runtime().pools.create(place.device.ordinal(), call.origin());
  pool->kind = place.kind;
  if (place.kind == ObjectKind::device) *pool->access = uint64_t{1} << pool->device;
  return pool;
}

const std::shared_ptr<Pool>& default_pool(Call& call, Place place) {
  std::shared_ptr<Pool>& pool = place.device.default_pools[place.kind];
  if (!pool) pool = create_pool(call, place);
  pool->is_default = true;
  return pool;
}

const std::shared_ptr<Pool>& current_pool(Call& call, Place place) {
  const std::shared_ptr<Pool>& pool = place.device.current_pools[place.kind];
  return pool && !pool->destroyed ? pool : default_pool(call, place);
}

void set_current_pool(Call& call, Place place, cudaMemPool_t handle) {
  const auto pool = call.pool(handle);
  call.require(pool->kind == place.kind, "memPool", static_cast<int64_t>(pool->handle));
  call.require_on_device(*pool, place.device.ordinal(), cudaErrorInvalidValue);
  place.device.current_pools[place.kind] = pool;
}

void allocate_in_order(Call& call, void** pointer, size_t size, const std::shared_ptr<Pool>& pool, Stream& stream) {
  void*& result = call.deref(pointer, "devPtr") = nullptr;
  if (size == 0) return;
  if (!capture_of(call, stream)) require_safe_during_capture(call);
  const auto allocation = allocate(call, call.device_at(pool->device), pool->kind, size, {.pool = pool});
  result = as_pointer(allocation->address);
  submit(call, stream, StreamAllocation{allocation});
}

void cudaMallocAsync(Call& call, void** pointer, size_t size, cudaStream_t handle) {
  const auto stream = call.stream(handle);
  allocate_in_order(call, pointer, size, current_pool(call, {call.device_at(stream->device)}), *stream);
}

void cudaMallocFromPoolAsync(Call& call, void** pointer, size_t size, cudaMemPool_t pool, cudaStream_t stream) {
  allocate_in_order(call, pointer, size, call.pool(pool), *call.stream(stream));
}

void cudaFreeAsync(Call& call, void* pointer, cudaStream_t handle) {
  const auto stream = call.stream(handle);
  if (pointer != nullptr) submit(call, *stream, StreamFree{find_to_free(call, pointer, {ObjectKind::device})});
}

template <auto Choose>
void get_pool_of_device(Call& call, cudaMemPool_t* pool, int device) {
  call.deref(pool, "memPool") = as_pointer<cudaMemPool_t>(Choose(call, {call.device_at(device)})->handle);
}

template <auto Choose>
void get_pool_at(Call& call, cudaMemPool_t* pool, const cudaMemLocation* location, int type) {
  const Place place = place_of(call, call.deref(location, "location"), type);
  call.deref(pool, "memPool") = as_pointer<cudaMemPool_t>(Choose(call, place)->handle);
}

void cudaDeviceSetMemPool(Call& call, int device, cudaMemPool_t pool) {
  set_current_pool(call, {call.device_at(device)}, pool);
}

void cudaMemSetMemPool(Call& call, const cudaMemLocation* location, int type, cudaMemPool_t pool) {
  set_current_pool(call, place_of(call, call.deref(location, "location"), type), pool);
}

void cudaMemPoolCreate(Call& call, cudaMemPool_t* handle, const PoolProperties* properties) {
  const PoolProperties& wanted = call.deref(properties, "poolProps");
  cudaMemPool_t& result = call.deref(handle, "memPool");
  constexpr int kAllHandleTypes = 0xf, kAnyHostNode = 2;
  const int shareable = static_cast<int>(wanted.location.type) != kAnyHostNode ? kAllHandleTypes : 0;
  call.require((wanted.handle_types & ~shareable) == 0, "handleTypes", wanted.handle_types);
  Pool& pool = *create_pool(call, place_of(call, wanted.location, wanted.type));
  if (wanted.max_bytes != 0) pool.max_bytes = std::max(wanted.max_bytes, align_up(wanted.max_bytes, Reserve::kUnit));
  result = as_pointer<cudaMemPool_t>(pool.handle);
}

void cudaMemPoolDestroy(Call& call, cudaMemPool_t handle) {
  const auto pool = call.pool(handle);
  call.require(!pool->is_default, "memPool", static_cast<int64_t>(pool->handle));
  call.runtime().pools.destroy(*pool, call.origin());
}

void cudaMemPoolTrimTo(Call& call, cudaMemPool_t pool, size_t bytes_to_keep) {
  call.pool(pool)->reserve.trim(bytes_to_keep);
}

void cudaMemPoolSetAccess(Call& call, cudaMemPool_t handle, const cudaMemAccessDesc* changes, size_t count) {
  const auto pool = call.pool(handle);
  if (count != 0) call.deref(changes, "descList");
  const uint64_t access = changed_access(call, *pool->access, {changes, count});
  if (pool->kind == ObjectKind::device && (access >> pool->device & 1) == 0) {
    call.fail(cudaErrorInvalidDevice, findings::FailedCall{.argument = "the flags of the pool's own device"});
  }
  *pool->access = access;
}

void cudaMemPoolGetAccess(Call& call, cudaMemAccessFlags* flags, cudaMemPool_t handle,
                          const cudaMemLocation* location) {
  const auto pool = call.pool(handle);
  const Place place = place_of(call, call.deref(location, "location"), cudaMemAllocationTypePinned);
  const bool is_open = place.kind == ObjectKind::device ? (*pool->access >> place.device.ordinal() & 1) != 0
                                                        : pool->kind != ObjectKind::device;
  call.deref(flags, "flags") =
      is_open || pool->kind == ObjectKind::managed ? cudaMemAccessFlagsProtReadWrite : cudaMemAccessFlagsProtNone;
}

/// These attributes are ints, and the others 64 bits wide.
bool is_reuse_policy(cudaMemPoolAttr attribute) {
  return attribute >= cudaMemPoolReuseFollowEventDependencies && attribute <= cudaMemPoolReuseAllowInternalDependencies;
}

void cudaMemPoolSetAttribute(Call& call, cudaMemPool_t handle, cudaMemPoolAttr attribute, const int* value) {
  const auto pool = call.pool(handle);
  const auto* wide = reinterpret_cast<const uint64_t*>(&call.deref(value, "value"));
  Reserve& reserve = pool->reserve;
  if (is_reuse_policy(attribute)) {
    pool->settings[attribute] = *value;
  } else if (attribute == cudaMemPoolAttrReleaseThreshold) {
    pool->settings[attribute] = *wide;
    call.runtime().pools_to_trim.insert(pool);
  } else {
    call.require(attribute == cudaMemPoolAttrUsedMemHigh || attribute == cudaMemPoolAttrReservedMemHigh, "attr",
                 attribute);
    call.require_at_most(0, "*value", *wide);
    if (attribute == cudaMemPoolAttrUsedMemHigh) reserve.most_used = reserve.used;
    if (attribute == cudaMemPoolAttrReservedMemHigh) reserve.most_reserved = reserve.reserved;
  }
}

void cudaMemPoolGetAttribute(Call& call, cudaMemPool_t handle, cudaMemPoolAttr attribute, int* value) {
  const auto pool = call.pool(handle);
  auto* wide = reinterpret_cast<uint64_t*>(&call.deref(value, "value"));
  if (is_reuse_policy(attribute)) {
    *value = static_cast<int>(pool->settings.try_emplace(attribute, 1).first->second);
    return;
  }
  const Reserve& reserve = pool->reserve;
  const std::array values{pool->settings[cudaMemPoolAttrReleaseThreshold], reserve.reserved, reserve.most_reserved,
                          reserve.used, reserve.most_used};
  const auto index = static_cast<size_t>(attribute - cudaMemPoolAttrReleaseThreshold);
  call.require(index < values.size(), "attr", attribute);
  *wide = values.at(index);
}

}  // namespace

EntryPoints pool_entry_points() {
  return {
      WARPSAN_ENTRY(cudaMallocAsync),
      WARPSAN_ENTRY(cudaMallocFromPoolAsync),
      WARPSAN_ENTRY(cudaFreeAsync),
      entry<"cudaDeviceGetDefaultMemPool", get_pool_of_device<default_pool>>(),
      entry<"cudaDeviceGetMemPool", get_pool_of_device<current_pool>>(),
      entry<"cudaMemGetDefaultMemPool", get_pool_at<default_pool>>(),
      entry<"cudaMemGetMemPool", get_pool_at<current_pool>>(),
      WARPSAN_ENTRY(cudaDeviceSetMemPool),
      WARPSAN_ENTRY(cudaMemSetMemPool),
      WARPSAN_ENTRY(cudaMemPoolCreate),
      WARPSAN_ENTRY(cudaMemPoolDestroy),
      WARPSAN_ENTRY(cudaMemPoolTrimTo),
      WARPSAN_ENTRY(cudaMemPoolSetAccess),
      WARPSAN_ENTRY(cudaMemPoolGetAccess),
      WARPSAN_ENTRY(cudaMemPoolSetAttribute),
      WARPSAN_ENTRY(cudaMemPoolGetAttribute),
  };
}

}  // namespace warpsan::runtime
