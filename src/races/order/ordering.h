// What each thread of a block knows to have happened before it. PTX ISA, "Memory Consistency Model".
//
// Barriers and __syncwarp need only times: a floor for the block, one for each warp, and a matrix for a warp that has
// synchronised in parts. Clocks appear once a thread fences, reads a flag or passes some other kind of barrier.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "races/kernel.h"
#include "races/order/clock.h"
#include "races/stamp.h"

namespace warpsan::races {

inline constexpr unsigned kMaxWarps = 32;

struct View {
  Clock known;
  Clock hinted;  ///< What would be known too, had every reader of a flag on the way used a fence.

  bool empty() const { return known.empty() && hinted.empty(); }
  void join(const View& other) {
    known.join(other.known);
    hinted.join(other.hinted);
  }
  bool operator==(const View&) const = default;
};

/// Barriers pass all of this on. PTX wants a fence and its flag in one thread, but hardware does not, and code that
/// fences in all threads, meets at a barrier and sets the flag in one is everywhere.
struct Knowledge {
  View view;
  ByScope<View> pending;  ///< Read from flags. A fence of the scope makes it known.
  ByScope<View> fenced;   ///< As it was at the last fence of the scope. A strong write publishes it.

  void join(const Knowledge& other);
};

class Ordering {
 public:
  void start(uint64_t block, Time floor = 1);

  uint64_t block() const { return block_; }
  /// The time of the last block barrier.
  Time floor() const { return floor_; }
  Time now(unsigned warp) const { return floor_ + ticks_[warp]; }
  /// The latest time of any warp.
  Time latest() const { return floor_ + most_ticks_; }
  Time tick(unsigned warp);
  void advance(unsigned warp, Time ticks);

  /// By program order, block barriers and __syncwarp.
  bool precedes_locally(const Moment& earlier, unsigned thread) const {
    if (earlier.block != block_) return false;
    if (earlier.time < floor_ || earlier.thread == thread) return true;
    const unsigned warp = thread / kWarpSize;
    if (earlier.thread / kWarpSize != warp) return false;
    const Warp& state = warps_[warp];
    if (earlier.time < state.floor) return true;
    return state.has_matrix && earlier.time < (*state.matrix)[thread % kWarpSize][earlier.thread % kWarpSize];
  }
  /// For every thread of the block.
  bool precedes_all(const Moment& earlier) const {
    return (earlier.block == block_ && earlier.time < floor_) || common_.view.known.covers(earlier);
  }
  const Knowledge& knowledge(unsigned thread) const;

  void barrier();
  void sync_warp(unsigned warp, LaneMask lanes);
  void arrive(Knowledge& meeting, unsigned warp, LaneMask lanes);
  void depart(const Knowledge& meeting, unsigned warp, LaneMask lanes);
  void fence(unsigned warp, LaneMask lanes, const Fence& fence);

  /// What a strong write by these lanes publishes.
  ByScope<View> publish(unsigned warp, LaneMask lanes, const Site& site);
  bool has_fenced(unsigned warp) const;
  /// A strong read has found `published` at its location. Taking a lock gives no hint: it always needs its fence.
  void observe(unsigned warp, LaneMask lanes, const Site& site, const ByScope<View>& published, bool takes_lock);

 private:
  /// Lanes that know the same.
  struct Group {
    LaneMask lanes;
    Knowledge knowledge;
  };

  struct Warp {
    Time floor = 0;  ///< The time of the last __syncwarp of all lanes.
    bool has_matrix = false;
    std::unique_ptr<std::array<LaneTimes, kWarpSize>> matrix;  ///< What each lane knows of the others.
    std::vector<Group> groups;                                 ///< Empty while all lanes know just `common_`.
    /// A lane's own fences are kept apart from `fenced`, so that lanes that fence together stay one group.
    ByScope<LaneMask> fenced_lanes;
    std::unique_ptr<ByScope<LaneTimes>> fenced_at;
  };

  template <class Change>
  void change(unsigned warp, LaneMask lanes, const Change& apply);
  Knowledge collect(unsigned warp, LaneMask lanes) const;
  Clock own_fences(unsigned warp, LaneMask lanes, Scope scope) const;
  LaneTimes seen_by(unsigned warp, LaneMask lanes) const;
  Clock local_clock(unsigned warp, const LaneTimes& seen);
  Clock all_done_by(unsigned warp, LaneMask lanes);
  void sync_some_lanes(unsigned warp, LaneMask lanes, Time time);

  uint64_t block_ = 0;
  Time floor_ = 1;
  Time most_ticks_ = 0;
  std::array<Time, kMaxWarps> ticks_{};
  uint32_t synced_warps_ = 0;   ///< Those with a floor or a matrix.
  uint32_t learned_warps_ = 0;  ///< Those with groups.
  bool has_common_ = false;
  Knowledge common_;
  Clock floor_clock_;  ///< Empty until it is needed.
  std::array<Warp, kMaxWarps> warps_;
};

}  // namespace warpsan::races
