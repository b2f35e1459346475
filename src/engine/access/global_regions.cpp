#include "engine/access/global_regions.h"

#include "engine/access/tracing.h"
#include "engine/race_check/launch_races.h"

namespace warpsan::engine {

const Region* GlobalRegions::find(const memory::AddressSpace& memory, const LaunchRaces& races, uint64_t address) {
  const auto holds = [&](const Entry& entry) { return address - entry.region.address < entry.region.size; };
  if (const auto above = entries_.upper_bound(address); above != entries_.begin() && holds(std::prev(above)->second)) {
    return &std::prev(above)->second.region;
  }
  if (holds(heap_block_) && heap_block_.allocation->live) return &heap_block_.region;

  std::shared_ptr<memory::Allocation> allocation = memory.nearest(address);
  if (!allocation) return nullptr;
  Entry& entry =
      allocation->object.kind == findings::ObjectKind::device_heap ? heap_block_ : entries_[allocation->address];
  entry.region = {allocation->address, allocation->size(), allocation->data, &allocation->defined, allocation.get()};
  entry.region.race_triggers = races.triggers(*allocation);
  entry.region.exposure = exposure_of(allocation->object.kind);
  entry.allocation = std::move(allocation);
  return &entry.region;
}

}  // namespace warpsan::engine
