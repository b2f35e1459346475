#include "races/order/locks.h"

#include <optional>

#include "races/judge.h"

namespace warpsan::races {
namespace {

/// A few examples are enough to show that a fence is missing.
constexpr size_t kMaxConflicts = 16;
constexpr Time kNever = ~Time{0};

bool leaves_unfenced(const UnfencedHold& hold, Time time, Scope scope) {
  return time >= hold.from && time < hold.until[scope];
}

std::optional<UnfencedHold> unfenced_hold_of(LaunchState& launch, Stamp stamp) {
  const std::scoped_lock lock(launch.holds_mutex);
  const auto found = launch.unfenced_holds.find(launch.layout.identity(stamp));
  return found != launch.unfenced_holds.end() ? std::optional(found->second) : std::nullopt;
}

Verdict without_acquire(const UnfencedHold& hold) {
  return {.cause = RaceCause::lock_without_acquire, .wait = hold.site, .fence = hold.narrow_fence};
}

}  // namespace

void Locks::clear() {
  if (holds_.empty()) return;
  holds_.clear();
  holders_ = {};
}

void Locks::take(const Access& access, unsigned lane, Time time, Clock guarded) {
  holders_[access.warp] |= lane_bit(lane);
  Hold& hold = holds_[access.thread_of(lane)];
  hold = {{location_of(access.object, access.address_of(lane)), access.site->index, kNoSite, time, {kNever, kNever}},
          std::move(guarded)};
  if (access.site->acquires) note_fence(access.warp, lane_bit(lane), {kNoSite, access.site->scope}, time);
}

void Locks::note_fence(unsigned warp, LaneMask lanes, const Fence& fence, Time time) {
  if (!fence.acquires) return;
  for (const unsigned lane : EachLane{lanes & holders_[warp]}) {
    Hold& hold = holds_[warp * kWarpSize + lane];
    if (fence.scope == Scope::block && !hold.accessed_unfenced.block) hold.narrow_fence = fence.id;
    for (const Scope scope : {Scope::block, fence.scope}) hold.until[scope] = std::min(hold.until[scope], time);
  }
}

void Locks::note_access(const Access& access) {
  for (const unsigned lane : EachLane{access.lanes & holders_[access.warp]}) {
    Hold& hold = holds_[access.thread_of(lane)];
    if (location_of(access.object, access.address_of(lane)) == hold.lock) continue;
    for (const Scope scope : {Scope::block, Scope::device})
      hold.accessed_unfenced[scope] |= hold.until[scope] == kNever;
  }
}

void Locks::note_conflict(const Conflict& conflict, const Moment& earlier) {
  Hold& hold = holds_[StampLayout::thread(conflict.later)];
  if (location_of(conflict.object, conflict.address) == hold.lock) return;
  if (hold.conflicts.size() < kMaxConflicts && hold.guarded.covers(earlier)) hold.conflicts.push_back(conflict);
}

void Locks::review(const Hold& hold, const Conflict& conflict, const Site& unlock, const ByScope<View>& released,
                   Judge& judge) {
  const Moment earlier = judge.moment_of(conflict.earlier), later = judge.moment_of(conflict.later);
  const Scope scope = earlier.block == later.block ? Scope::block : Scope::device;
  if (leaves_unfenced(hold, later.time, scope)) {
    judge.report(conflict, without_acquire(hold));
  } else if (!released[scope].known.covers(later)) {
    judge.report(conflict, {.cause = RaceCause::lock_without_release, .signal = unlock.index});
  } else if (const auto other = unfenced_hold_of(judge.launch(), conflict.earlier)) {
    if (other->lock == hold.lock && leaves_unfenced(*other, earlier.time, scope)) {
      judge.report(conflict, without_acquire(*other));
    }
  }
}

void Locks::give_back(const Access& access, unsigned lane, const ByScope<View>& released, Judge& judge) {
  const Hold& hold = holds_[access.thread_of(lane)];
  if (location_of(access.object, access.address_of(lane)) != hold.lock) return;
  holders_[access.warp] &= ~lane_bit(lane);
  for (const Conflict& conflict : hold.conflicts) review(hold, conflict, *access.site, released, judge);
  if (!hold.accessed_unfenced[access.is_shared() ? Scope::block : Scope::device]) return;
  LaunchState& launch = judge.launch();
  const std::scoped_lock lock(launch.holds_mutex);
  launch.unfenced_holds[launch.layout.identity(judge.stamp_of(access) + lane)] = static_cast<const UnfencedHold&>(hold);
}

}  // namespace warpsan::races
