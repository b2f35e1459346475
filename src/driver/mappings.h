// Virtual memory management: physical memory, and the reserved ranges that it is mapped into.
//
// A reservation is one allocation, of which only pieces may be used. Each piece is a run of adjacent mappings that the
// same devices may access, so a kernel can cross from one mapping into the next, and no further.
#pragma once

#include <cuda.h>

#include <map>
#include <memory>
#include <vector>

#include "runtime/call.h"

namespace warpsan::driver {

struct PhysicalMemory : runtime::Resource {
  static constexpr std::string_view kNoun = "physical allocation";
  static constexpr uint64_t kFirstHandle = 0x1415'0000'0000'0000;

  uint64_t size = 0;
  CUmemAllocationProp properties{};
  uint64_t references = 1;
  bool is_mapped = false;

  /// The runs that had a value, as offsets, when it was last accessible.
  std::vector<std::pair<uint64_t, uint64_t>> defined;
  std::vector<std::byte> saved;  ///< The bytes of those runs, while it is not mapped.
};

struct Mapping {
  uint64_t address = 0, size = 0;
  std::shared_ptr<PhysicalMemory> memory;
  findings::Origin origin;
  uint64_t readers = 0, writers = 0;  ///< A bit for each device.

  uint64_t end() const { return address + size; }
  /// As CUmemAccess_flags.
  unsigned access_of(int device) const { return (readers >> device & 1) | (writers >> device & 1) << 1; }
};

class Reservation {
 public:
  /// Fails the call if there is no room.
  Reservation(runtime::Call& call, uint64_t size, uint64_t alignment);

  memory::Allocation& range() const { return *range_; }
  /// Those that overlap the bytes, in order.
  std::vector<Mapping*> mappings_in(uint64_t address, uint64_t size);

  void map(Mapping mapping);
  void unmap(runtime::Call& call, const std::vector<Mapping*>& mappings);
  /// To be called after a change to any mapping's `readers`.
  void update_pieces(runtime::Call& call);

 private:
  struct Piece {
    std::shared_ptr<memory::Allocation> allocation;
    uint64_t room;  ///< The bytes that its shadow covers. This doubles, so that growing by steps takes linear time.
  };

  /// False if the piece must be cut again to have that size.
  bool grow(runtime::Call& call, const Piece& piece, uint64_t size);
  /// For the mappings from this offset on.
  void restore_defined(memory::Allocation& piece, uint64_t from);
  std::byte* data_of(const Mapping& mapping) const { return range_->data + (mapping.address - range_->address); }

  std::shared_ptr<memory::Allocation> range_;
  std::map<uint64_t, Mapping> mappings_;
  std::vector<Piece> pieces_;
};

/// Those of the process, by address.
std::map<uint64_t, Reservation>& reservations();
/// The one that holds all these bytes; or null.
Reservation* find_reservation(uint64_t address, uint64_t size = 1);
/// Null if the address is not mapped.
Mapping* find_mapping(uint64_t address);

}  // namespace warpsan::driver
