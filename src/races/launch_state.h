// What all the workers of a launch share.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "races/kernel.h"
#include "races/order/ordering.h"
#include "races/stamp.h"

namespace warpsan::races {

/// What releases have left at each location.
using Flags = std::unordered_map<uint64_t, View>;

/// The flags of some allocations. Its mutex keeps their values and their clocks in step.
struct FlagStripe {
  std::mutex mutex;
  Flags flags;
  std::atomic<bool> used = false;
};

/// A stretch in which a thread held a lock, and made accesses before it had fenced.
struct UnfencedHold {
  uint64_t lock = 0;
  SiteIndex site = kNoSite;
  uint32_t narrow_fence = kNoSite;
  Time from = 0;
  ByScope<Time> until;
};

struct LaunchState {
  static constexpr unsigned kStripeBits = 6;

  const Kernel* kernel = nullptr;
  StampLayout layout;
  uint32_t shared_bytes = 0;
  std::vector<uint32_t> shared_arrays;  ///< Where each starts, in rising order.

  std::array<FlagStripe, 1U << kStripeBits> stripes;
  std::mutex holds_mutex;
  std::unordered_map<uint64_t, UnfencedHold> unfenced_holds;  ///< The last of each thread, by StampLayout::identity.
  std::atomic<int64_t> crowd_bytes = 0;

  FlagStripe& stripe_of(uint64_t object) { return stripes[object * 0x9e3779b97f4a7c15 >> (64 - kStripeBits)]; }
};

}  // namespace warpsan::races
