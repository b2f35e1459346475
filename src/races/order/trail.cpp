#include "races/order/trail.h"

#include <algorithm>
#include <utility>

namespace warpsan::races {
namespace {

/// Lanes that ran the site earlier in the same step of time stay in the record.
template <class Entry>
Entry& renew(std::vector<Entry>& entries, const Access& access, Time time) {
  const SiteIndex site = access.site->index;
  // They are kept in the order of their sites, which an unrolled loop runs one after another.
  auto found = entries.empty() || entries.back().site < site ? entries.end()
                                                             : std::ranges::lower_bound(entries, site, {}, &Step::site);
  Entry& entry = found != entries.end() && found->site == site ? *found : *entries.emplace(found);
  static_cast<Step&>(entry) = {site, access.warp, entry.lanes | access.lanes, time, access.object};
  return entry;
}

/// True if any location changed.
bool locate(Look& look, const Access& access) {
  uint64_t changes = 0;
  for (const unsigned lane : EachLane{access.lanes}) {
    const uint64_t location = location_of(access.object, access.address_of(lane));
    changes |= std::exchange(look.locations[lane], location) ^ location;
  }
  return changes != 0;
}

}  // namespace

void Trail::clear() {
  for (const unsigned warp : EachLane{touched_}) {
    Warp& state = warps_[warp];
    state.signals.clear();
    state.waits.clear();
    if (state.guess) state.guess->lanes = 0;
    state.last_fence = {};
  }
  touched_ = 0;
  last_fence_ = {};
}

void Trail::note_fence(unsigned warp, const Fence& fence, Time time) {
  last_fence_ = touch(warp).last_fence = {fence, time};
}

void Trail::note_signal(const Access& access, const Ordering& order) {
  Signal& signal = renew(touch(access.warp).signals, access, order.now(access.warp));
  signal.block = order.block();
  signal.floor = order.floor();
  signal.last_fence = last_fence(access.warp);
}

bool Trail::note_wait(const Access& access, Time time) {
  return locate(renew(touch(access.warp).waits, access, time), access);
}

void Trail::note_guess(const Access& access) {
  Warp& warp = touch(access.warp);
  if (!warp.guess) warp.guess = std::make_unique<Look>();
  Look& guess = *warp.guess;
  guess.site = access.site->index;
  guess.lanes = access.lanes;
  locate(guess, access);
}

SiteIndex Trail::take_guess(const Access& access) {
  if (!warps_[access.warp].guess) return kNoSite;
  Look& guess = *warps_[access.warp].guess;
  const LaneMask both = guess.lanes & access.lanes;
  if (both == 0) return kNoSite;
  guess.lanes &= ~both;
  const unsigned lane = first_lane(both);
  return guess.locations[lane] == location_of(access.object, access.address_of(lane)) ? guess.site : kNoSite;
}

bool Trail::has_observed(uint64_t location, unsigned thread, const Ordering& order) const {
  const Clock& known = order.knowledge(thread).view.known;
  for (const unsigned warp : EachLane{touched_}) {
    for (const Look& wait : warps_[warp].waits) {
      for (const unsigned lane : EachLane{wait.lanes}) {
        if (wait.locations[lane] != location) continue;
        const Moment read{order.block(), warp * kWarpSize + lane, wait.time};
        if (order.precedes_locally(read, thread) || known.covers(read)) return true;
      }
    }
  }
  return false;
}

FenceStep Trail::last_fence(unsigned warp) const {
  return warps_[warp].last_fence.time != 0 ? warps_[warp].last_fence : last_fence_;
}

std::vector<Step> Trail::waits() const {
  std::vector<Step> all;
  for (const unsigned warp : EachLane{touched_}) {
    all.insert(all.end(), warps_[warp].waits.begin(), warps_[warp].waits.end());
  }
  return all;
}

void Trail::append_signals(std::vector<Signal>& signals) const {
  for (const unsigned warp : EachLane{touched_}) {
    signals.insert(signals.end(), warps_[warp].signals.begin(), warps_[warp].signals.end());
  }
}

}  // namespace warpsan::races
