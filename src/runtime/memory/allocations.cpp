#include "runtime/memory/allocations.h"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "runtime/contexts.h"
#include "runtime/memory/pointers.h"
#include "runtime/schedule/schedule.h"
#include "support/align.h"

namespace warpsan::runtime {
namespace {

using findings::FailedCall;
using findings::ObjectKind;

/// A program may ask for more than any card has to see whether it gets it, but a size beyond this is a mistake.
constexpr uint64_t kLargestPlausibleSize = 1ULL << 42;

bool is_charged_to_device(ObjectKind kind) { return kind == ObjectKind::device || kind == ObjectKind::array; }

uint64_t device_bytes_taken(ObjectKind kind, uint64_t size) {
  constexpr uint64_t kGranule = 512;
  return is_charged_to_device(kind) ? align_up(size, kGranule) : 0;
}

uint64_t room_for(ObjectKind kind, const Device& device) {
  if (is_charged_to_device(kind)) return device.free_bytes();
  if (kind == ObjectKind::managed) return kLargestPlausibleSize;
  static const uint64_t host_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  return host_bytes;
}

/// Where registered memory starts or once did. Of two that share a slot, the later is kept.
std::atomic<uint64_t>& registered_slot(uint64_t address) {
  constexpr size_t kSlots = 1021;
  static constinit std::array<std::atomic<uint64_t>, kSlots> starts{};
  return starts[address % kSlots];
}

}  // namespace

void fail_to_allocate(Call& call, uint64_t size, uint64_t room) {
  const bool is_plausible = size <= kLargestPlausibleSize;
  FailedCall failure{.call = call.describe(cudaErrorMemoryAllocation),
                     .problem = is_plausible ? FailedCall::Problem::out_of_memory : FailedCall::Problem::absurd_size,
                     .value = static_cast<int64_t>(size),
                     .limit = static_cast<int64_t>(room),
                     .is_probe = is_plausible};
  History& history = call.runtime().history;
  const findings::FindingId id = call.report(cudaErrorMemoryAllocation, failure);
  if (is_plausible) {
    history.tolerated_allocation = std::move(failure);
  } else {
    history.failed_allocation = id;
  }
  Call::fail_as_reported(cudaErrorMemoryAllocation);
}

std::shared_ptr<memory::Allocation> allocate(Call& call, Device& device, ObjectKind kind, uint64_t size,
                                             AllocationDetails details) {
  Runtime& runtime = call.runtime();
  uint64_t room = room_for(kind, device);
  if (details.pool) room = std::min(room, details.pool->max_bytes - details.pool->reserve.used);
  if (size > room) fail_to_allocate(call, size, room);
  auto allocation =
      runtime.memory.allocate({.kind = kind, .size = size, .device = device.ordinal(), .allocated = call.origin()});
  if (!allocation) fail_to_allocate(call, size, 0);

  note_created(allocation->address);
  device.used_bytes += device_bytes_taken(kind, size);
  if (details.pool) {
    details.pool->reserve.take(size);
    allocation->pool_access = details.pool->access;
  }
  if (details.pool || details.host_flags != 0) runtime.allocation_details[allocation->object.id] = std::move(details);
  return allocation;
}

std::shared_ptr<memory::Allocation> find_to_free(Call& call, const void* pointer,
                                                 std::initializer_list<ObjectKind> kinds,
                                                 cudaError_t error_for_host_memory) {
  auto allocation = find_whole(call.runtime(), address_of(pointer));
  if (allocation && allocation->address == address_of(pointer) && allocation->object.name.empty() &&
      !is_reservation(allocation->object)) {
    // Whatever a pool holds is freed as device memory is.
    if (std::ranges::count(kinds, allocation->pool_access ? ObjectKind::device : allocation->object.kind) != 0)
      return allocation;
  }
  const findings::Pointee pointee = describe_pointer(call, address_of(pointer));
  blame_earlier_finding(call, pointee);
  if (pointee.object && !pointee.object->freed) call.runtime().history.misfreed.insert(pointee.object->id);
  call.fail(pointee.object ? cudaErrorInvalidValue : error_for_host_memory, findings::BadFree{.pointer = pointee});
}

void release(Runtime& runtime, memory::Allocation& allocation, const findings::Origin& origin) {
  const findings::Object& object = allocation.object;
  if (allocation.live) runtime.schedule->races.forget(allocation);
  if (!runtime.memory.release(allocation, origin)) return;
  note_destroyed(allocation.address);
  if (object.kind == ObjectKind::registered) registered_slot(allocation.address) = 0;
  runtime.devices[object.device]->used_bytes -= device_bytes_taken(object.kind, object.size);
  const auto details = runtime.allocation_details.extract(object.id);
  if (!details || !details.mapped().pool) return;
  details.mapped().pool->reserve.used -= object.size;
  runtime.pools_to_trim.insert(details.mapped().pool);
}

bool is_reservation(const findings::Object& object) {
  return object.allocated && object.allocated->call == kReserveCall;
}

void trim_pools(Runtime& runtime) {
  if (runtime.pools_to_trim.empty()) return;
  for (const auto& pool : runtime.pools_to_trim) pool->reserve.trim(pool->settings[cudaMemPoolAttrReleaseThreshold]);
  runtime.pools_to_trim.clear();
}

uint64_t changed_access(Call& call, uint64_t access, std::span<const cudaMemAccessDesc> changes) {
  for (const auto& [location, flags] : changes) {
    call.require(flags == cudaMemAccessFlagsProtNone || flags == cudaMemAccessFlagsProtReadWrite, "flags", flags);
    call.require(location.type != cudaMemLocationTypeInvalid, "location.type", location.type);
    if (location.type != cudaMemLocationTypeDevice) continue;
    const uint64_t bit = uint64_t{1} << call.device_at(location.id).ordinal();
    access = flags == cudaMemAccessFlagsProtNone ? access & ~bit : access | bit;
  }
  return access;
}

const AllocationDetails* details_of(const Runtime& runtime, const memory::Allocation& allocation) {
  const auto found = runtime.allocation_details.find(allocation.object.id);
  return found == runtime.allocation_details.end() ? nullptr : &found->second;
}

void note_registered(uint64_t start) { registered_slot(start) = start; }

void check_host_free(void* pointer) {
  std::atomic<uint64_t>& slot = registered_slot(address_of(pointer));
  if (pointer == nullptr || slot.load(std::memory_order_relaxed) != address_of(pointer)) return;
  slot = 0;
  if (Runtime::instance().torn_down || Runtime::instance().forked) return;
  Call call("free", DefaultStream::legacy);
  const findings::Pointee pointee = describe_pointer(call, address_of(pointer));
  if (pointee.object) call.report(cudaSuccess, findings::BadFree{.pointer = pointee});
}

bool catch_host_free(void* pointer) {
  Runtime* runtime = Runtime::if_created();
  if (runtime == nullptr || !runtime->memory.reserves(address_of(pointer))) return false;
  Call call("free", DefaultStream::legacy);
  const findings::Pointee pointee = describe_pointer(call, address_of(pointer));
  if (!pointee.object) return false;
  runtime->history.misfreed.insert(pointee.object->id);
  call.report(cudaSuccess, findings::BadFree{.pointer = pointee});
  return true;
}

}  // namespace warpsan::runtime
