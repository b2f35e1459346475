// Races in the shared memory of one block.
//
// A barrier orders everything, so each interval between two stands alone. Its accesses are only logged, and the barrier
// clears them by the cheapest test that suffices: no classes that conflict; a log seen before; every written byte
// private to a thread, or handed on within a warp. What is left is replayed into pages. An interval in which threads
// synchronise by other means than __syncwarp goes to the pages from then on.
#pragma once

#include <cstdint>
#include <vector>

#include "races/shadow/page.h"
#include "races/shared/screen.h"
#include "races/shared/shared_log.h"

namespace warpsan::races {

class SharedMemory {
 public:
  SharedMemory(Judge& judge, const Ordering& order, ChunkPool& pool) : judge_(judge), order_(order), arena_(pool) {}

  void access(const Access& access);
  /// The usual case of `access`, with no calls. False if it does not apply.
  [[gnu::always_inline]] bool try_logging(const Access& access) {
    if (!logging_ || !log_.has_room() || judge_.tally().has_retirements()) return false;
    log_.add(access, order_.now(access.warp) - order_.floor());
    return true;
  }

  /// The blocks of a cluster keep one history, which no block's barrier ends. Null to stand alone again.
  void join(SharedMemory* home) {
    home_ = home;
    logging_ = home == nullptr;
  }

  /// Call these before the ordering learns of the event.
  void sync_warp(unsigned warp, LaneMask lanes);
  void stop_logging();
  void end_interval(Screen& screen);

  // For Recording.
  static constexpr bool kLocked = false;
  Page& at(uint64_t address, Arena& arena);

 private:
  void record(const Access& access);
  void replay(Distance reach);
  void check_log(Screen& screen);
  void explain_log(Screen& screen, uint64_t hash);
  void forget_pages();

  bool logging_ = true;
  SharedLog log_;
  Judge& judge_;
  const Ordering& order_;
  Ordering replayed_;
  SharedMemory* home_ = nullptr;
  Arena arena_;
  std::vector<Page*> pages_;
  std::vector<std::byte> stored_;  ///< The last value that this interval stored to each byte.
};

}  // namespace warpsan::races
