// The rules: whether an access races with an earlier one that the shadow has found, and how badly.
#pragma once

#include <cstdint>

#include "races/access.h"
#include "races/launch_state.h"
#include "races/order/locks.h"
#include "races/tally.h"

namespace warpsan::races {

struct Verdict {
  RaceCause cause = RaceCause::unordered;
  bool is_error = true;
  bool unless_polled = false;
  SiteIndex signal = kNoSite, wait = kNoSite;
  uint32_t fence = kNoSite;
};

/// What a comparison means for the earlier stamp, from best to worst.
enum class Relation : uint8_t {
  ordered,    ///< It precedes the access.
  tolerated,  ///< It does not, but there is no error. It must be kept.
  alike,      ///< The same, and any other stamp of its class would fare no worse.
  reported,   ///< An error.
};

/// Speaks for one block.
class Judge {
 public:
  Judge(LaunchState& launch, const Trail& trail, Locks& locks) : launch_(launch), trail_(trail), locks_(locks) {}

  void start(Tally& tally);
  /// Accesses from now on are ordered by `order`, and may be followed by synchronisation as far as `reach`.
  void follow(const Ordering& order, Distance reach) {
    order_ = &order;
    reach_ = reach;
  }

  LaunchState& launch() const { return launch_; }
  Tally& tally() const { return *tally_; }
  const StampLayout& layout() const { return layout_; }
  const Ordering& order() const { return *order_; }
  Distance reach() const { return reach_; }

  AccessClass class_of(Stamp stamp) const { return classes_[layout_.site(stamp)]; }
  Moment moment_of(Stamp stamp) const {
    return {layout_.block(stamp), StampLayout::thread(stamp), layout_.time(stamp)};
  }
  /// That of lane 0.
  Stamp stamp_of(const Access& access) const {
    return layout_.pack(order_->block(), access.thread_of(0), access.site->index, order_->now(access.warp));
  }
  /// Whether a barrier of this block has passed since.
  bool is_behind_barrier(Stamp stamp) const {
    return layout_.block(stamp) == order_->block() && layout_.time(stamp) < order_->floor();
  }

  /// Whether it precedes every thread of this block.
  bool precedes_block(Stamp stamp) const;

  /// `later` is a lane of `access`, or the whole of it. They overlap in `bytes` at `address`.
  Relation compare(Stamp earlier, Stamp later, const Access& access, uint64_t address, uint32_t bytes);
  void report(const Conflict& conflict, const Verdict& verdict);
  /// Adds to a case. In a flood of races its sites are retired, so that the kernel runs about as fast as if it were
  /// fixed.
  void count(Case& known, uint64_t races);

  /// While set, each case that is counted is listed here.
  std::vector<Case*>* transcript = nullptr;

 private:
  Relation compare_threads(const Conflict& conflict, const Access& access);
  Relation judge_unordered(const Conflict& conflict, const Access& access);
  bool stores_same_value(const Conflict& conflict, const Access& access) const;
  const Site& site_of(Stamp stamp) const { return launch_.kernel->sites[layout_.site(stamp)]; }

  StampLayout layout_;
  const AccessClass* classes_ = nullptr;
  const Ordering* order_ = nullptr;
  Distance reach_ = Distance::device;
  LaunchState& launch_;
  const Trail& trail_;
  Locks& locks_;
  Tally* tally_ = nullptr;
};

}  // namespace warpsan::races
