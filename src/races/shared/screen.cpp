#include "races/shared/screen.h"

#include <bit>
#include <limits>
#include <utility>

namespace warpsan::races {

Screen::Toucher Screen::toucher(const SharedLog::Entry& entry, const Site& site) const {
  return site.is_atomic ? Toucher{base_ + kAtomics, 0} : Toucher{base_ + entry.warp * kWarpSize, ~Owner{0}};
}

/// Claims the cells of an access, which must be nobody else's.
bool Screen::claim(const SharedLog::Entry& entry, Toucher who, Owner* owners) const {
  const Owner base = base_;
  const unsigned shift = shift_;
  Owner clash = 0;
  const auto take = [&](unsigned lane, uint32_t cell) {
    const Owner self = who.first + (lane & who.lane_mask), owner = std::exchange(owners[cell], self);
    clash |= (owner ^ self) & (owner >= base ? ~Owner{0} : 0);
  };
  if (entry.stride == SharedLog::Entry::kIrregular) {
    const uint32_t* offsets = entry.offsets();
    for (const unsigned lane : EachLane{entry.lanes}) take(lane, offsets[lane] >> shift);
  } else if (entry.lanes == kAllLanes && entry.stride == 1U << shift) {
    for (size_t lane = 0; lane < kWarpSize; ++lane) take(lane, lane);
  } else {
    const unsigned lowest = first_lane(entry.lanes), stride = entry.stride >> shift;
    for (const unsigned lane : EachLane{entry.lanes}) take(lane, (lane - lowest) * stride);
  }
  return clash == 0;
}

bool Screen::may_read(const SharedLog::Entry& entry, Toucher who, const Owner* owners) const {
  const unsigned shift = shift_;
  alignas(16) std::array<Owner, kWarpSize> gathered;
  if (entry.stride == SharedLog::Entry::kIrregular) {
    const uint32_t* offsets = entry.offsets();
#pragma GCC unroll 8
    for (unsigned lane = 0; lane < kWarpSize; ++lane) gathered[lane] = owners[offsets[lane] >> shift];
    owners = gathered.data();
  } else if (entry.stride == 0 && owners[0] < base_) {
    return true;
  } else if (entry.lanes != kAllLanes || entry.stride != 1U << shift) {
    const unsigned lowest = first_lane(entry.lanes), stride = entry.stride >> shift;
    gathered = {};
    for (const unsigned lane : EachLane{entry.lanes}) gathered[lane] = owners[(lane - lowest) * stride];
    owners = gathered.data();
  }
  const auto all = [](Owner value) { return _mm_set1_epi32(static_cast<int>(value)); };
  const __m128i base = all(base_), first = all(who.first), lane_mask = all(who.lane_mask);
  const LaneMask allowed = lanes_where([&](unsigned lane) {
    const __m128i self =
        _mm_add_epi32(first, _mm_and_si128(_mm_add_epi32(all(lane), _mm_setr_epi32(0, 1, 2, 3)), lane_mask));
    const __m128i owner = four_lanes(owners + lane);
    return _mm_or_si128(_mm_cmplt_epi32(owner, base), _mm_cmpeq_epi32(owner, self));
  });
  return (entry.lanes & ~allowed) == 0;
}

template <bool kWrites>
bool Screen::pass(const SharedLog& log, const Kernel& kernel) {
  for (const SharedLog::Entry* entry = log.begin(); entry != log.end(); entry = entry->next()) {
    if (entry->site == SharedLog::Entry::kSyncWarp) continue;
    const Site& site = kernel.sites[entry->site];
    if (site.writes() != kWrites) continue;
    const Toucher who = toucher(*entry, site);
    Owner* const first = owners_.data() + (entry->address >> shift_);
    for (Owner* owners = first; owners != first + (site.bytes >> shift_); ++owners) {
      if (!(kWrites ? claim(*entry, who, owners) : may_read(*entry, who, owners))) return false;
    }
  }
  return true;
}

bool Screen::has_private_writes(const SharedLog& log, const Kernel& kernel, uint32_t shared_bytes) {
  shift_ = std::countr_zero(log.narrowest_bytes());
  base_ += kOwners;
  if (base_ > std::numeric_limits<int32_t>::max()) {
    owners_.clear();
    base_ = kOwners;
  }
  if (owners_.size() < shared_bytes >> shift_) owners_.resize(shared_bytes >> shift_);
  return pass<true>(log, kernel) && pass<false>(log, kernel);
}

}  // namespace warpsan::races
