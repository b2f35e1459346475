// A lock needs both its fences, whoever wins it.
//
// Happens-before alone would miss the acquire fence of the first holder and the release fence of the last. So the
// conflicts that a lock has ordered are kept while it is held, and judged again as if the holders had come in the other
// order. A lock is taken by an exchange or compare-exchange from 0, and given back by a strong write from that thread.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "races/access.h"
#include "races/launch_state.h"

namespace warpsan::races {

class Judge;

/// Two accesses to the same bytes, of classes that conflict.
struct Conflict {
  Stamp earlier = 0, later = 0;
  uint64_t object = 0, address = 0;
  uint32_t bytes = 0;
};

class Locks {
 public:
  void clear();
  LaneMask holders(unsigned warp) const { return holders_[warp]; }

  /// `guarded` is what earlier holders released.
  void take(const Access& access, unsigned lane, Time time, Clock guarded);
  void note_fence(unsigned warp, LaneMask lanes, const Fence& fence, Time time);
  void note_access(const Access& access);
  /// The later access is by a holder, and no barrier orders the two.
  void note_conflict(const Conflict& conflict, const Moment& earlier);
  /// A strong write by a holder, which has published `released`.
  void give_back(const Access& access, unsigned lane, const ByScope<View>& released, Judge& judge);

 private:
  struct Hold : UnfencedHold {
    Clock guarded;
    ByScope<bool> accessed_unfenced;
    std::vector<Conflict> conflicts;
  };

  static void review(const Hold& hold, const Conflict& conflict, const Site& unlock, const ByScope<View>& released,
                     Judge& judge);

  std::array<LaneMask, kMaxWarps> holders_{};
  std::unordered_map<unsigned, Hold> holds_;  ///< The innermost of each thread.
};

}  // namespace warpsan::races
