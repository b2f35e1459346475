#include "engine/undefined/register_shadow.h"

#include <algorithm>

namespace warpsan::engine {

void RegisterShadow::set(isa::Slot slot, unsigned lane, const Undefined& undefined) {
  if (undefined.bits == 0) {
    define(slot, lane_bit(lane));
    return;
  }
  const size_t index = index_of(slot);
  if (lanes_[index] == 0) {
    details_.resize(lanes_.size());
    if (!details_[index]) details_[index] = std::make_unique<std::array<Undefined, kWarpSize>>();
    if (std::ranges::find(marked_, slot) == marked_.end()) marked_.push_back(slot);
  }
  lanes_[index] |= lane_bit(lane);
  (*details_[index])[lane] = undefined;
}

void RegisterShadow::clear() {
  for (const isa::Slot slot : marked_) define(slot, kAllLanes);
  marked_.clear();
}

}  // namespace warpsan::engine
