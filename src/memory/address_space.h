#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "memory/allocation.h"

namespace warpsan::memory {

/// Every allocation of a process, on all its devices. Safe to call from several threads.
///
/// Addresses are handed out far apart, so that an overflow never lands in a neighbour, and freed ones are not used
/// again for a long time, so that a stale pointer still leads to the allocation that it came from.
class AddressSpace {
 public:
  /// `unusual` keeps clear of where another process may have had its memory.
  enum class Placement : bool { anywhere, unusual };

  explicit AddressSpace(Placement placement = Placement::anywhere);
  ~AddressSpace();
  AddressSpace(const AddressSpace&) = delete;
  AddressSpace& operator=(const AddressSpace&) = delete;

  /// Aligned to 512 bytes or more. Null if the host has no room. `object.id` is filled in here.
  /// Variables start as zeros. Pinned and managed memory is open to the host at its address.
  /// `data` is aligned to 64 bytes, and Storage::kSlack bytes on each side of it can be read.
  std::shared_ptr<Allocation> allocate(findings::Object object);
  /// Takes in host memory that the program owns, as cudaHostRegister does. It has no slack, and is forgotten on
  /// release.
  std::shared_ptr<Allocation> adopt(void* start, findings::Object object);
  /// False if it was released before. A `device_heap` block keeps its bytes while anyone holds a pointer to it.
  bool release(Allocation& allocation, findings::Origin freed);

  /// From now on only the pieces of these bytes may be used. False unless they lie in one live allocation or piece.
  bool open_pool(uint64_t address, uint64_t bytes);
  /// Releases the pieces of the pool that starts there. `closes` makes it plain memory again.
  void empty_pool(uint64_t address, bool closes, const findings::Origin& freed);
  /// Null unless the bytes are in a pool, and in none of its live pieces. Of `object`, the size and the origin count.
  std::shared_ptr<Allocation> cut_piece(uint64_t address, findings::Object object);

  /// Whether the address is one of those set aside for allocations. Takes no lock, so signal handlers may ask.
  bool reserves(uint64_t address) const;
  /// The allocation, live or freed, that holds `address`; or else the one that the address has strayed from; or null.
  std::shared_ptr<Allocation> nearest(uint64_t address) const;
  /// As `nearest`, but blind to pools.
  std::shared_ptr<Allocation> nearest_whole(uint64_t address) const;
  /// In the order in which they were made.
  std::vector<std::shared_ptr<Allocation>> live_allocations() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace warpsan::memory
