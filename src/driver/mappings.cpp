#include "driver/mappings.h"

#include <bit>
#include <cstring>

#include "runtime/driver_call.h"
#include "runtime/schedule/schedule.h"
#include "support/align.h"

namespace warpsan::driver {
namespace {

using memory::Allocation;
using runtime::Call;

/// A word that is defined in part counts as defined.
void remember_defined(const Allocation& piece, const Mapping& mapping) {
  auto& runs = mapping.memory->defined = {};
  const uint8_t* shadow = piece.defined.shadow();
  if (shadow == nullptr) {
    runs.emplace_back(0, mapping.size);
    return;
  }
  const std::span words(shadow + (mapping.address - piece.address) / 4, mapping.size / 4);
  const auto is_defined = [](uint8_t word) { return (word & memory::Definedness::kDefined) != 0; };
  for (auto end = words.begin(); end != words.end();) {
    const auto begin = std::find_if(end, words.end(), is_defined);
    end = std::find_if_not(begin, words.end(), is_defined);
    if (begin != end) runs.emplace_back(4 * (begin - words.begin()), 4 * (end - words.begin()));
  }
}

struct Run {
  const Mapping* first;
  uint64_t size;
  bool is_growing = false;
};

std::map<uint64_t, Run> accessible_runs(const std::map<uint64_t, Mapping>& mappings) {
  std::map<uint64_t, Run> runs;
  Run* last = nullptr;
  for (const auto& [address, mapping] : mappings) {
    if (mapping.readers == 0) continue;
    if (last == nullptr || last->first->address + last->size != address || last->first->readers != mapping.readers)
      last = &(runs[address] = {&mapping, 0});
    last->size += mapping.size;
  }
  return runs;
}

}  // namespace

Reservation::Reservation(Call& call, uint64_t size, uint64_t alignment) {
  memory::AddressSpace& space = call.runtime().memory;
  if (size + alignment > size)
    range_ = space.allocate({.size = size + alignment, .device = call.device().ordinal(), .allocated = call.origin()});
  if (!range_) fail_for_driver_rule(call, cudaErrorMemoryAllocation, "no_addresses", static_cast<int64_t>(size));
  range_->address = align_up(range_->address, alignment);
  range_->object.size = size;
  range_->pool_access = std::make_shared<uint64_t>();
  space.open_pool(range_->address, size);
}

std::vector<Mapping*> Reservation::mappings_in(uint64_t address, uint64_t size) {
  std::vector<Mapping*> found;
  auto next = mappings_.upper_bound(address);
  if (next != mappings_.begin() && std::prev(next)->second.end() > address) --next;
  for (; next != mappings_.end() && next->first < address + size; ++next) found.push_back(&next->second);
  return found;
}

void Reservation::map(Mapping mapping) {
  PhysicalMemory& memory = *mapping.memory;
  memory.is_mapped = true;
  const std::vector<std::byte> saved = std::exchange(memory.saved, {});
  const std::byte* next = saved.data();
  for (const auto& [begin, end] : memory.defined) {
    std::memcpy(data_of(mapping) + begin, next, end - begin);
    next += end - begin;
  }
  mappings_.emplace(mapping.address, std::move(mapping));
}

void Reservation::unmap(Call& call, const std::vector<Mapping*>& mappings) {
  for (Mapping* mapping : mappings) mapping->readers = 0;
  update_pieces(call);
  for (const Mapping* mapping : mappings) {
    PhysicalMemory& memory = *mapping->memory;
    memory.is_mapped = false;
    if (memory.references == 0) memory.defined = {};
    for (const auto& [begin, end] : memory.defined)
      memory.saved.insert(memory.saved.end(), data_of(*mapping) + begin, data_of(*mapping) + end);
    mappings_.erase(uint64_t{mapping->address});
  }
}

void Reservation::restore_defined(Allocation& piece, uint64_t from) {
  for (const Mapping* mapping : mappings_in(piece.address + from, piece.size() - from)) {
    for (const auto& [begin, end] : mapping->memory->defined)
      piece.defined.define(mapping->address - piece.address + begin, end - begin);
  }
}

bool Reservation::grow(Call& call, const Piece& piece, uint64_t size) {
  Allocation& allocation = *piece.allocation;
  if (size == allocation.size()) return true;
  // Another piece may be in the way, live or not.
  if (size < allocation.size() || size > piece.room || allocation.defined.shadow() == nullptr ||
      call.runtime().memory.nearest(allocation.address + size - 1) != piece.allocation)
    return false;
  call.runtime().schedule->races.forget(allocation);
  allocation.surroundings_end = allocation.address + size;
  restore_defined(allocation, std::exchange(allocation.object.size, size));
  return true;
}

void Reservation::update_pieces(Call& call) {
  runtime::Runtime& runtime = call.runtime();
  std::map<uint64_t, Run> wanted = accessible_runs(mappings_);
  std::erase_if(pieces_, [&](const Piece& piece) {
    Allocation& old = *piece.allocation;
    const auto run = wanted.find(old.address);
    if (run != wanted.end() && run->second.first->readers == *old.pool_access) {
      if (grow(call, piece, run->second.size)) {
        wanted.erase(run);
        return false;
      }
      run->second.is_growing = run->second.size > old.size();
    }
    for (const Mapping* mapping : mappings_in(old.address, old.size())) remember_defined(old, *mapping);
    runtime.schedule->races.forget(old);
    runtime.memory.release(old, call.origin());
    old.defined.release();
    return true;
  });
  for (const auto& [address, run] : wanted) {
    const auto piece = runtime.memory.cut_piece(address, {.size = run.size, .allocated = run.first->origin});
    const uint64_t room =
        std::min(run.is_growing ? 2 * run.size : run.size, range_->address + range_->size() - address);
    pieces_.push_back({piece, room});
    piece->object.device = std::countr_zero(run.first->readers);
    piece->pool_access = std::make_shared<uint64_t>(run.first->readers);
    piece->defined.reset(room);
    restore_defined(*piece, 0);
  }
}

std::map<uint64_t, Reservation>& reservations() {
  static auto& all = *new std::map<uint64_t, Reservation>;
  return all;
}

Reservation* find_reservation(uint64_t address, uint64_t size) {
  const auto above = reservations().upper_bound(address);
  if (above == reservations().begin()) return nullptr;
  auto& [start, reservation] = *std::prev(above);
  const uint64_t offset = address - start;
  return offset < reservation.range().size() && size <= reservation.range().size() - offset ? &reservation : nullptr;
}

Mapping* find_mapping(uint64_t address) {
  Reservation* reservation = find_reservation(address);
  const std::vector<Mapping*> found =
      reservation != nullptr ? reservation->mappings_in(address, 1) : std::vector<Mapping*>{};
  return found.empty() ? nullptr : found.front();
}

}  // namespace warpsan::driver
