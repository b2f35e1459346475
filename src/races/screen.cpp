#include "races/screen.h"

#include <bit>

namespace warpsan::races {

template <bool kWrites>
bool Screen::visit(const SharedLog::Entry& entry, const Site& site, unsigned part) {
  const Owner base = base_;
  const unsigned shift = shift_;
  const bool atomic = site.is_atomic;
  const Owner first = base + (atomic ? kAtomics : entry.warp * kWarpSize);
  const Owner step = atomic ? 0 : 1;
  Owner* const owners = owners_.data() + (entry.address >> shift) + part;
  Owner clash = 0;
  const auto touch = [&](unsigned lane, uint32_t cell) {
    const Owner self = first + lane * step, owner = owners[cell];
    clash |= owner >= base ? owner ^ self : 0;
    if (kWrites) owners[cell] = self;
  };

  if (entry.stride == SharedLog::Entry::kIrregular) {
    const uint32_t* offsets = entry.offsets();
    for (const unsigned lane : EachLane{entry.lanes}) touch(lane, offsets[lane] >> shift);
  } else if (entry.lanes == kAllLanes && entry.stride == 1U << shift) {
    for (unsigned lane = 0; lane < kWarpSize; ++lane) touch(lane, lane);
  } else if (!kWrites && entry.stride == 0 && owners[0] < base) {
    return true;
  } else {
    const unsigned lowest = first_lane(entry.lanes), stride = entry.stride >> shift;
    for (const unsigned lane : EachLane{entry.lanes}) touch(lane, (lane - lowest) * stride);
  }
  return clash == 0;
}

template <bool kWrites>
bool Screen::pass(const SharedLog& log, const Kernel& kernel) {
  for (const SharedLog::Entry* entry = log.begin(); entry != log.end(); entry = entry->next()) {
    if (entry->site == SharedLog::Entry::kSyncWarp) continue;
    const Site& site = kernel.sites[entry->site];
    if (site.writes() != kWrites) continue;
    for (unsigned part = 0; part < unsigned{site.bytes} >> shift_; ++part) {
      if (!visit<kWrites>(*entry, site, part)) return false;
    }
  }
  return true;
}

bool Screen::has_private_writes(const SharedLog& log, const Kernel& kernel, uint32_t shared_bytes) {
  shift_ = std::countr_zero(log.narrowest_bytes());
  base_ += kOwners;
  if (base_ == 0) {
    owners_.clear();
    base_ = kOwners;
  }
  if (owners_.size() < shared_bytes >> shift_) owners_.resize(shared_bytes >> shift_);
  return pass<true>(log, kernel) && pass<false>(log, kernel);
}

}  // namespace warpsan::races
