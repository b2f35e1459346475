#pragma once

#include <cstdint>
#include <vector>

#include "findings/evidence/race.h"
#include "races/kernel.h"

namespace warpsan::races {

using findings::RaceCause;

/// The races between two sites on one object, with an example. See findings::RacingPair.
struct Race {
  struct Side {
    SiteIndex site = 0;
    uint64_t block = 0;
    unsigned thread = 0;
  };

  Side first, second;
  bool is_shared = false;
  uint64_t object = 0;  ///< As in Access; in shared memory, the index of the array.
  RaceCause cause = RaceCause::unordered;
  bool is_error = true;
  uint64_t address = 0, bytes = 0;
  uint64_t lowest = 0, end = 0;
  uint64_t count = 0;
  SiteIndex signal = kNoSite, wait = kNoSite;
  uint32_t fence = kNoSite;  ///< A Fence::id.
};

struct Outcome {
  std::vector<Race> races;  ///< Sorted by object; then errors first, and by their sites.
  bool complete = true;     ///< False if a block synchronised more often than stamps can count, and went unchecked.
};

}  // namespace warpsan::races
