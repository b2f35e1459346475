// Accesses by two threads of one launch, with nothing to order them.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "findings/evidence/device.h"
#include "findings/places.h"

namespace warpsan::findings {

/// What is missing between two accesses. Where data is handed over, `signal` sets a flag and `wait` reads it.
enum class RaceCause : uint8_t {
  unordered,             ///< Nothing tries to order them.
  same_value,            ///< Two stores of one value.
  copy_in_flight,        ///< The first is a cp.async that nobody has waited for.
  narrow_atomic,         ///< Both are atomic, but one is so only within its block.
  narrow_flag,           ///< `signal` or `wait` is atomic only within its block.
  signal_too_early,      ///< The thread that signals does not wait for the one that made the first access.
  wait_not_shared,       ///< The thread that waits does not hold back the one that makes the second access.
  missing_release,       ///< No fence between the first access and `signal`.
  narrow_release,        ///< `fence` is between them, but reaches only its own block.
  missing_acquire,       ///< No fence between `wait` and the second access.
  narrow_acquire,        ///< `fence` is between them, but reaches only its own block.
  lock_without_acquire,  ///< `wait` takes a lock, and no fence of enough scope follows it.
  lock_without_release,  ///< `signal` gives a lock back, and no fence of enough scope precedes it.
  missing_proxy_fence,   ///< A bulk copy or wgmma reads what the first has stored, with no fence.proxy.async between.
};

struct RacingAccess {
  DeviceSite site;
  ThreadId thread;
  AccessKind kind = AccessKind::read;
  uint32_t bytes = 0;
  bool is_volatile = false;

  void serialize(auto& archive) { archive(site, thread, kind, bytes, is_volatile); }
};

/// The races between two instructions, with one example: that whose threads are farthest apart.
struct RacingPair {
  RacingAccess first, second;  ///< In the order in which they ran.
  RaceCause cause = RaceCause::unordered;
  bool is_error = true;
  uint64_t offset = 0, bytes = 0;  ///< What both accesses of the example touch.
  uint64_t lowest = 0, end = 0;    ///< The range of offsets that holds all `count` races.
  uint64_t count = 0;              ///< Those that were seen: where many threads race, that is far from all.
  std::optional<DeviceSite> signal, wait, fence;

  void serialize(auto& archive) {
    archive(first, second, cause, is_error, offset, bytes, lowest, end, count, signal, wait, fence);
  }
};

struct DataRace {
  Object object;
  std::vector<RacingPair> pairs;  ///< The one to explain comes first.

  void serialize(auto& archive) { archive(object, pairs); }
};

/// A block synchronised more often than the race check can count, and the rest of it went unchecked.
struct RaceCheckCutShort {
  void serialize(auto& /*archive*/) {}
};

}  // namespace warpsan::findings
