// The record of one access, in a word.
//
//   63 | 62         | ...  | ...  | ...   | 9..0
//   0  | whole warp | time | site | block | thread
//
// The site and the block take as many bits as the launch needs, and the time has the rest. The thread is lowest, so
// that adding a lane's number gives that lane's stamp. No stamp is 0, as time starts at 1.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "races/kernel.h"
#include "support/lane_mask.h"

namespace warpsan::races {

/// Counts the synchronising steps of a warp. A block barrier brings all of a block's warps to one time.
using Time = uint32_t;
using Stamp = uint64_t;

/// All 32 lanes accessed the one address. The stamp's thread is lane 0.
inline constexpr Stamp kWholeWarp = Stamp{1} << 62;

class StampLayout {
 public:
  static constexpr unsigned kThreadBits = 10;

  StampLayout() = default;
  StampLayout(uint64_t blocks, uint64_t sites)
      : site_shift_(std::min<unsigned>(kThreadBits + std::bit_width(blocks - 1), kTimeEnd)),
        time_shift_(std::min<unsigned>(site_shift_ + std::bit_width(sites), kTimeEnd)),
        identity_mask_((Stamp{1} << site_shift_) - 1),
        site_mask_((Stamp{1} << (time_shift_ - site_shift_)) - 1) {}

  Time last_time() const { return std::min<uint64_t>((kWholeWarp - 1) >> time_shift_, ~Time{0} / 2); }

  Stamp pack(uint64_t block, unsigned thread, SiteIndex site, Time time) const {
    return Stamp{time} << time_shift_ | Stamp{site} << site_shift_ | block << kThreadBits | thread;
  }

  static unsigned thread(Stamp stamp) { return stamp % (1U << kThreadBits); }
  static unsigned warp(Stamp stamp) { return thread(stamp) / kWarpSize; }
  static unsigned lane(Stamp stamp) { return stamp % kWarpSize; }
  /// The block and the thread together.
  uint64_t identity(Stamp stamp) const { return stamp & identity_mask_; }
  uint64_t block(Stamp stamp) const { return identity(stamp) >> kThreadBits; }
  SiteIndex site(Stamp stamp) const { return static_cast<SiteIndex>(stamp >> site_shift_ & site_mask_); }
  Time time(Stamp stamp) const { return static_cast<Time>((stamp & (kWholeWarp - 1)) >> time_shift_); }

  Distance distance(Stamp a, Stamp b) const {
    const uint64_t differing = identity(a ^ b);
    if (differing >> kThreadBits != 0) return Distance::device;
    if (differing >= kWarpSize) return Distance::block;
    return differing != 0 || ((a ^ b) & kWholeWarp) != 0 ? Distance::warp : Distance::thread;
  }

 private:
  static constexpr unsigned kTimeEnd = 62;

  unsigned site_shift_ = 0, time_shift_ = 0;
  Stamp identity_mask_ = 0, site_mask_ = 0;
};

/// One access as the ordering sees it.
struct Moment {
  uint64_t block = 0;
  unsigned thread = 0;
  Time time = 0;
};

}  // namespace warpsan::races
