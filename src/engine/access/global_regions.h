#pragma once

#include <cstdint>
#include <map>
#include <memory>

#include "engine/access/part.h"
#include "memory/address_space.h"

namespace warpsan::engine {

class LaunchRaces;

/// The allocations that one worker has met in a launch.
class GlobalRegions {
 public:
  struct Entry {
    Region region;
    std::shared_ptr<memory::Allocation> allocation;
  };

  /// The allocation nearest to an address, live or freed; or null.
  /// A block of the device heap can be freed at any moment, so its region is good only until the next call.
  const Region* find(const memory::AddressSpace& memory, const LaunchRaces& races, uint64_t address);

  /// By address, without the device heap.
  const std::map<uint64_t, Entry>& entries() const { return entries_; }

 private:
  std::map<uint64_t, Entry> entries_;
  Entry heap_block_;
};

}  // namespace warpsan::engine
