#include <bit>

#include "driver/api/entry.h"
#include "driver/mappings.h"
#include "runtime/memory/allocations.h"
#include "runtime/work.h"
#include "support/page.h"

namespace warpsan::driver {
namespace {

using findings::UnsupportedUse;

constexpr uint64_t kGranule = 2 << 20;

runtime::HandleTable<PhysicalMemory>& physical() {
  static auto& all = *new runtime::HandleTable<PhysicalMemory>;
  return all;
}

void require_granules(Call& call, uint64_t size, uint64_t granule = kGranule) {
  call.require(size != 0, "size", 0);
  if (size % granule != 0)
    fail_for_driver_rule(call, cudaErrorInvalidValue, "granularity", static_cast<int64_t>(size),
                         static_cast<int64_t>(granule));
}

runtime::Device& device_at(Call& call, const CUmemLocation& location) {
  call.require(location.type != CU_MEM_LOCATION_TYPE_INVALID, "location.type", location.type);
  if (location.type != CU_MEM_LOCATION_TYPE_DEVICE)
    call.fail_unsupported(UnsupportedUse::What::feature, "virtual memory management of the host's memory");
  return call.device_at(location.id);
}

Reservation& reservation_of(Call& call, const void* pointer, uint64_t size) {
  if (Reservation* reservation = find_reservation(address_of(pointer), size)) return *reservation;
  fail_for_driver_rule(call, cudaErrorInvalidValue, "not_reserved", static_cast<int64_t>(size));
}

std::vector<Mapping*> whole_mappings(Call& call, const void* pointer, uint64_t size) {
  std::vector<Mapping*> mappings = reservation_of(call, pointer, size).mappings_in(address_of(pointer), size);
  uint64_t next = address_of(pointer);
  for (const Mapping* mapping : mappings) next = mapping->address == next ? mapping->end() : 0;
  if (mappings.empty() || next != address_of(pointer) + size)
    fail_for_driver_rule(call, cudaErrorInvalidValue, "not_mapped", static_cast<int64_t>(size));
  return mappings;
}

Mapping& mapping_at(Call& call, const void* pointer) {
  if (Mapping* mapping = find_mapping(address_of(pointer))) return *mapping;
  reservation_of(call, pointer, 1);
  fail_for_driver_rule(call, cudaErrorInvalidValue, "not_mapped", 1);
}

/// The memory stays for as long as it has a handle or a mapping.
void free_if_unused(Call& call, PhysicalMemory& memory) {
  if (memory.references != 0 || memory.is_mapped) return;
  call.device_at(memory.device).used_bytes -= memory.size;
  std::vector<std::byte>().swap(memory.saved);
  physical().destroy(memory, call.origin());
}

/// These calls "may exhibit synchronous behavior", and programs are not faulted for counting on it.
void wait_for_users(Call& call, const std::vector<Mapping*>& mappings) {
  uint64_t devices = 0;
  for (const Mapping* mapping : mappings) devices |= mapping->readers;
  for (; devices != 0; devices &= devices - 1) wait(call, &call.device_at(std::countr_zero(devices)));
}

void get_granularity(Call& call, size_t* granularity, const CUmemAllocationProp* properties,
                     CUmemAllocationGranularity_flags option) {
  device_at(call, call.deref(properties, "prop").location);
  call.require_at_most(CU_MEM_ALLOC_GRANULARITY_RECOMMENDED, "option", option);
  call.deref(granularity, "granularity") = kGranule;
}

/// The address that the program would like is only a hint.
void reserve(Call& call, void** pointer, size_t size, size_t alignment, const void* wanted, uint64_t flags) {
  void*& result = call.deref(pointer, "ptr");
  require_granules(call, size, kPage);
  call.require(address_of(wanted) % kPage == 0, "addr", static_cast<int64_t>(address_of(wanted)));
  call.require(std::popcount(alignment) <= 1, "alignment", static_cast<int64_t>(alignment));
  call.require_at_most(0, "flags", flags);
  Reservation reservation(call, size, std::max(alignment, kGranule));
  result = as_pointer(reservation.range().address);
  reservations().emplace(address_of(result), std::move(reservation));
}

void free_addresses(Call& call, const void* pointer, size_t size) {
  Reservation& reservation = reservation_of(call, pointer, 1);
  memory::Allocation& range = reservation.range();
  if (address_of(pointer) != range.address || size != range.size()) {
    fail_for_driver_rule(call, cudaErrorInvalidValue, "part_of_reservation", static_cast<int64_t>(size),
                         static_cast<int64_t>(range.size()));
  }
  if (!reservation.mappings_in(range.address, size).empty())
    fail_for_driver_rule(call, cudaErrorInvalidValue, "still_mapped");
  call.runtime().memory.release(range, call.origin());
  reservations().erase(address_of(pointer));
}

void create(Call& call, void** handle, size_t size, const CUmemAllocationProp* properties, uint64_t flags) {
  void*& result = call.deref(handle, "handle");
  runtime::Device& device = device_at(call, call.deref(properties, "prop").location);
  call.require(properties->type == CU_MEM_ALLOCATION_TYPE_PINNED, "prop->type", properties->type);
  require_granules(call, size);
  call.require_at_most(0, "flags", flags);
  if (size > device.free_bytes()) fail_to_allocate(call, size, device.free_bytes());
  device.used_bytes += size;
  PhysicalMemory& memory = *physical().create(device.ordinal(), call.origin());
  memory.size = size;
  memory.properties = *properties;
  result = as_pointer(memory.handle);
}

std::shared_ptr<PhysicalMemory> find_physical(Call& call, const void* handle) {
  auto memory = call.find(physical(), handle);
  if (memory->references == 0) fail_for_driver_rule(call, cudaErrorInvalidValue, "released_handle");
  return memory;
}

void release(Call& call, const void* handle) {
  const auto memory = find_physical(call, handle);
  --memory->references;
  free_if_unused(call, *memory);
}

void retain(Call& call, void** handle, const void* pointer) {
  PhysicalMemory& memory = *mapping_at(call, pointer).memory;
  call.deref(handle, "handle") = as_pointer(memory.handle);
  ++memory.references;
}

void get_properties(Call& call, CUmemAllocationProp* properties, const void* handle) {
  call.deref(properties, "prop") = find_physical(call, handle)->properties;
}

void map(Call& call, const void* pointer, size_t size, size_t offset, const void* handle, uint64_t flags) {
  const auto memory = find_physical(call, handle);
  require_granules(call, size);
  call.require_at_most(0, "offset", offset);
  call.require_at_most(0, "flags", flags);
  call.require_at_most(memory->size, "size", size);
  Reservation& reservation = reservation_of(call, pointer, size);
  if (address_of(pointer) != reservation.range().address)
    require_granules(call, address_of(pointer) - reservation.range().address);
  if (!reservation.mappings_in(address_of(pointer), size).empty())
    fail_for_driver_rule(call, cudaErrorInvalidValue, "already_mapped");
  if (memory->is_mapped) call.fail_unsupported(UnsupportedUse::What::feature, "memory that is mapped twice at once");
  if (size != memory->size) call.fail_unsupported(UnsupportedUse::What::feature, "mapping a part of an allocation");
  reservation.map({address_of(pointer), size, memory, call.origin()});
}

void unmap(Call& call, const void* pointer, size_t size) {
  wait_for_users(call, whole_mappings(call, pointer, size));
  const std::vector<Mapping*> mappings = whole_mappings(call, pointer, size);
  std::vector<std::shared_ptr<PhysicalMemory>> unmapped;
  unmapped.reserve(mappings.size());
  for (const Mapping* mapping : mappings) unmapped.push_back(mapping->memory);
  reservation_of(call, pointer, size).unmap(call, mappings);
  for (const auto& memory : unmapped) free_if_unused(call, *memory);
}

void set_access(Call& call, const void* pointer, size_t size, const CUmemAccessDesc* changes, size_t count) {
  call.require(count != 0, "count", 0);
  Reservation& reservation = reservation_of(call, pointer, size);
  // The neighbours' piece may be cut again.
  wait_for_users(call, reservation.mappings_in(address_of(pointer) - 1, size + 2));
  const std::vector<Mapping*> mappings = whole_mappings(call, pointer, size);
  for (const auto& [location, flags] : std::span(&call.deref(changes, "desc"), count)) {
    const uint64_t bit = uint64_t{1} << device_at(call, location).ordinal();
    const bool writes = flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
    call.require(writes || flags <= CU_MEM_ACCESS_FLAGS_PROT_READ, "flags", flags);
    if (flags == CU_MEM_ACCESS_FLAGS_PROT_READ)
      call.runtime().channel.note("warpsan does not check that memory which is mapped read-only is never written");
    for (Mapping* mapping : mappings) {
      mapping->readers = flags != CU_MEM_ACCESS_FLAGS_PROT_NONE ? mapping->readers | bit : mapping->readers & ~bit;
      mapping->writers = writes ? mapping->writers | bit : mapping->writers & ~bit;
    }
    reservation.update_pieces(call);
  }
}

void get_access(Call& call, uint64_t* flags, const CUmemLocation* location, const void* pointer) {
  const Mapping& mapping = mapping_at(call, pointer);
  const int device = device_at(call, call.deref(location, "location")).ordinal();
  call.deref(flags, "flags") = mapping.access_of(device);
}

}  // namespace

EntryPoints virtual_memory_entry_points() {
  return {
      own<get_granularity>("cuMemGetAllocationGranularity"),
      own<reserve>("cuMemAddressReserve"),
      own<free_addresses>("cuMemAddressFree"),
      own<create>("cuMemCreate"),
      own<release>("cuMemRelease"),
      own<retain>("cuMemRetainAllocationHandle"),
      own<get_properties>("cuMemGetAllocationPropertiesFromHandle"),
      own<map>("cuMemMap"),
      own<unmap>("cuMemUnmap"),
      own<set_access>("cuMemSetAccess"),
      own<get_access>("cuMemGetAccess"),
  };
}

}  // namespace warpsan::driver
