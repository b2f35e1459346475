// Hints about managed memory, which has only one place to be here.
#include <bit>

#include "runtime/api/batches.h"
#include "runtime/api/entry.h"
#include "runtime/machine.h"
#include "runtime/memory/managed_hints.h"
#include "runtime/memory/pointers.h"
#include "runtime/memory/regions.h"
#include "runtime/schedule/schedule.h"

namespace warpsan::runtime {
namespace {

using Hints = ManagedHints::Hints;
using Location = ManagedHints::Location;

// CUDA 12.2 added these.
constexpr int kHost = 2, kHostNode = 3, kCurrentHostNode = 4;
// As cudaMemRangeAttribute numbers them; 6 is the id of the preferred location.
constexpr int kReadMostly = 1, kAccessedBy = 3, kPrefetched = 4, kPreferredType = 5, kPrefetchedType = 7,
              kPrefetchedId = 8;

ManagedHints& hints_for(Call& call, const void* pointer, size_t bytes) {
  call.device();
  const auto allocation = call.runtime().memory.nearest_whole(address_of(pointer));
  if (pointer != nullptr && (!allocation || allocation->object.kind != findings::ObjectKind::managed)) {
    call.fail(cudaErrorInvalidValue,
              findings::FailedCall{.problem = findings::FailedCall::Problem::not_managed,
                                   .related = allocation ? allocation->object.allocated : std::nullopt});
  }
  const Region region = check_device_region(
      call, {.address = address_of(pointer), .allocation = find_whole(call.runtime(), address_of(pointer))}, {bytes});
  auto& hints = call.runtime().allocation_details[region.allocation->object.id].hints;
  if (!hints) hints = std::make_shared<ManagedHints>();
  return *hints;
}

/// Only a device that can fault pages in takes hints about where they should be.
int with_paging(Call& call, int ordinal) {
  require_feature(call, call.device_at(ordinal), "ConcurrentManagedAccess", cudaErrorInvalidDevice);
  return ordinal;
}

Location checked(Call& call, cudaMemLocation location) {
  const int type = location.type;
  if (type == cudaMemLocationTypeDevice) return {type, with_paging(call, location.id)};
  call.require(type >= kHost && type <= kCurrentHostNode, "location.type", type);
  return {std::min(type, kHostNode), type == kHostNode ? location.id : 0};
}

cudaMemLocation location_of(int device) {
  return {device == cudaCpuDeviceId ? static_cast<cudaMemLocationType>(kHost) : cudaMemLocationTypeDevice, device};
}

/// A hint does nothing here, but it has a place in its stream: in the legacy stream, it orders the blocking ones.
void submit_hint(Call& call, Stream& stream) { submit(call, stream, EventRecord{std::make_shared<Event>()}); }

void cudaMemPrefetchAsync(Call& call, const void* pointer, size_t bytes, cudaMemLocation location, unsigned flags,
                          cudaStream_t stream) {
  with_paging(call, call.stream(stream)->device);
  call.require(flags == 0, "flags", flags);
  const Location place = checked(call, location);
  hints_for(call, pointer, bytes).change(address_of(pointer), bytes, [&](Hints& hints) { hints.prefetched = place; });
  submit_hint(call, *call.stream(stream));
}

void prefetch_to_ordinal(Call& call, const void* pointer, size_t bytes, int device, cudaStream_t stream) {
  cudaMemPrefetchAsync(call, pointer, bytes, location_of(device), 0, stream);
}

/// Discarded memory may keep its values, and here it does.
void cudaMemDiscardBatchAsync(Call& call, void* const* pointers, const size_t* sizes, size_t count, uint64_t flags,
                              cudaStream_t stream) {
  with_paging(call, stream_for_batch(call, stream)->device);
  call.require_at_most(0, "flags", flags);
  call.require(count != 0, "count", 0);
  call.deref(pointers, "dptrs");
  call.deref(sizes, "sizes");
  for (size_t i = 0; i < count; ++i) hints_for(call, pointers[i], sizes[i]);
}

void cudaMemPrefetchBatchAsync(Call& call, void* const* pointers, const size_t* sizes, size_t count,
                               const cudaMemLocation* locations, const size_t* starts, size_t location_count,
                               uint64_t flags, cudaStream_t stream) {
  cudaMemDiscardBatchAsync(call, pointers, sizes, count, flags, stream);
  call.deref(locations, "prefetchLocs");
  const auto chosen = settings_by_operation(call, count, starts, location_count, "prefetchLocIdxs", "numPrefetchLocs");
  for (size_t i = 0; i < count; ++i) cudaMemPrefetchAsync(call, pointers[i], sizes[i], locations[chosen[i]], 0, stream);
}

void cudaMemAdvise(Call& call, const void* pointer, size_t bytes, cudaMemoryAdvise advice, cudaMemLocation location) {
  call.require(advice >= cudaMemAdviseSetReadMostly && advice <= cudaMemAdviseUnsetAccessedBy, "advice", advice);
  const bool names_place = advice == cudaMemAdviseSetPreferredLocation || advice >= cudaMemAdviseSetAccessedBy;
  const Location place = names_place ? checked(call, location) : Location{};
  if (advice >= cudaMemAdviseSetAccessedBy) call.require(place.first != kHostNode, "location.type", location.type);
  const bool sets = advice == cudaMemAdviseSetReadMostly || advice == cudaMemAdviseSetAccessedBy;
  hints_for(call, pointer, bytes).change(address_of(pointer), bytes, [&](Hints& hints) {
    if (advice <= cudaMemAdviseUnsetReadMostly) {
      hints.is_read_mostly = sets;
    } else if (advice <= cudaMemAdviseUnsetPreferredLocation) {
      hints.preferred = place;
    } else if (place.first == cudaMemLocationTypeDevice) {
      const uint64_t bit = uint64_t{1} << place.second;
      hints.accessed_by = sets ? hints.accessed_by | bit : hints.accessed_by & ~bit;
    } else {
      hints.is_accessed_by_host = sets;
    }
  });
}

void advise_for_ordinal(Call& call, const void* pointer, size_t bytes, cudaMemoryAdvise advice, int device) {
  cudaMemAdvise(call, pointer, bytes, advice, location_of(device));
}

int ordinal_of(Location location) {
  if (location.first == cudaMemLocationTypeInvalid) return cudaInvalidDeviceId;
  return location.first == cudaMemLocationTypeDevice ? location.second : cudaCpuDeviceId;
}

std::vector<int> values_of(const Hints& hints, int attribute) {
  if (attribute == kReadMostly) return {hints.is_read_mostly ? 1 : 0};
  if (attribute == kAccessedBy) {
    std::vector<int> users(hints.is_accessed_by_host ? 1 : 0, cudaCpuDeviceId);
    for (uint64_t rest = hints.accessed_by; rest != 0; rest &= rest - 1) users.push_back(std::countr_zero(rest));
    return users;
  }
  const Location place = attribute == kPrefetched || attribute >= kPrefetchedType ? hints.prefetched : hints.preferred;
  if (attribute <= kPrefetched) return {ordinal_of(place)};
  return {attribute == kPreferredType || attribute == kPrefetchedType ? place.first : place.second};
}

void cudaMemRangeGetAttribute(Call& call, int* data, size_t data_bytes, int attribute, const void* pointer,
                              size_t bytes) {
  const Hints hints = hints_for(call, pointer, bytes).common(address_of(pointer), bytes);
  call.require(attribute >= kReadMostly && attribute <= kPrefetchedId, "attribute", attribute);
  const size_t count = data_bytes / sizeof *data;
  call.require(data_bytes % sizeof *data == 0 && (attribute == kAccessedBy ? count != 0 : count == 1), "dataSize",
               static_cast<int64_t>(data_bytes));
  std::vector<int> values = values_of(hints, attribute);
  values.resize(count, cudaInvalidDeviceId);
  std::ranges::copy(values, &call.deref(data, "data"));
}

void cudaMemRangeGetAttributes(Call& call, int* const* data, const size_t* data_bytes, const int* attributes,
                               size_t count, const void* pointer, size_t bytes) {
  call.deref(data, "data");
  call.deref(data_bytes, "dataSizes");
  call.deref(attributes, "attributes");
  for (size_t i = 0; i < count; ++i)
    cudaMemRangeGetAttribute(call, data[i], data_bytes[i], attributes[i], pointer, bytes);
}

void cudaStreamAttachMemAsync(Call& call, cudaStream_t handle, const void* pointer, size_t bytes, unsigned flags) {
  const auto stream = call.stream(handle);
  call.require(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost || flags == cudaMemAttachSingle, "flags",
               flags);
  call.require(flags != cudaMemAttachSingle || stream->kind != Stream::Kind::legacy,
               "stream (with cudaMemAttachSingle)", static_cast<int64_t>(address_of(handle)));
  hints_for(call, pointer, std::max<size_t>(bytes, 1));
  const auto is_all_of = [&](const auto& allocation) { return allocation && allocation->size() == bytes; };
  call.require(bytes == 0 || is_all_of(find_whole(call.runtime(), address_of(pointer))),
               "length (0, or the allocation's size)", static_cast<int64_t>(bytes));
  submit_hint(call, *stream);
  call.runtime().schedule->races.exclusion.attach(address_of(pointer), flags, stream);
}

}  // namespace

EntryPoints managed_entry_points() {
  return {
      WARPSAN_ENTRY(cudaStreamAttachMemAsync),
      WARPSAN_ENTRY(cudaMemPrefetchAsync).since(kCuda13),
      WARPSAN_ENTRY(cudaMemPrefetchAsync).named("cudaMemPrefetchAsync_v2"),
      entry<"cudaMemPrefetchAsync", prefetch_to_ordinal>().before(kCuda13),
      WARPSAN_ENTRY(cudaMemPrefetchBatchAsync),
      WARPSAN_ENTRY(cudaMemDiscardBatchAsync),
      entry<"cudaMemDiscardAndPrefetchBatchAsync", cudaMemPrefetchBatchAsync>(),
      WARPSAN_ENTRY(cudaMemAdvise).since(kCuda13),
      WARPSAN_ENTRY(cudaMemAdvise).named("cudaMemAdvise_v2"),
      entry<"cudaMemAdvise", advise_for_ordinal>().before(kCuda13),
      WARPSAN_ENTRY(cudaMemRangeGetAttribute),
      WARPSAN_ENTRY(cudaMemRangeGetAttributes),
  };
}

}  // namespace warpsan::runtime
