#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "isa/op.h"
#include "memory/taint.h"

namespace warpsan::engine {

/// The bits of a value that nobody wrote, and their history.
struct Undefined {
  uint64_t bits = 0;
  memory::Taint taint;
};

/// The undefined bits in a warp's registers. It is empty unless the warp is careful.
class RegisterShadow {
 public:
  void set_range(uint32_t block_file_bytes, uint32_t warp_file_bytes) {
    origin_ = block_file_bytes;
    lanes_.resize((block_file_bytes + warp_file_bytes) / kSlotUnit);
  }

  LaneMask lanes(isa::Slot slot) const { return lanes_[index_of(slot)]; }
  Undefined get(isa::Slot slot, unsigned lane) const {
    return has_lane(lanes(slot), lane) ? (*details_[index_of(slot)])[lane] : Undefined{};
  }
  void set(isa::Slot slot, unsigned lane, const Undefined& undefined);
  void define(isa::Slot slot, LaneMask defined) { lanes_[index_of(slot)] &= ~defined; }

  /// Drops what these lanes have in the slots for which `is_live` is false. Says whether anything is left.
  template <class IsLive>
  bool keep_live(LaneMask in_lanes, IsLive is_live) {
    std::erase_if(marked_, [&](isa::Slot slot) {
      if (lanes(slot) != 0 && !is_live(slot)) define(slot, in_lanes);
      return lanes(slot) == 0;
    });
    return !marked_.empty();
  }
  void clear();

 private:
  static constexpr uint32_t kSlotUnit = 64;

  size_t index_of(isa::Slot slot) const { return (origin_ + slot) / kSlotUnit; }

  uint32_t origin_ = 0;
  std::vector<LaneMask> lanes_;
  std::vector<std::unique_ptr<std::array<Undefined, kWarpSize>>> details_;
  std::vector<isa::Slot> marked_;  ///< All that may have undefined lanes.
};

}  // namespace warpsan::engine
