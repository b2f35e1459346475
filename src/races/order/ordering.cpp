#include "races/order/ordering.h"

#include <algorithm>
#include <span>
#include <utility>

namespace warpsan::races {
namespace {

constexpr std::array kScopes{Scope::block, Scope::device};

std::span<const Scope> scopes_within(Scope widest) { return std::span(kScopes).first(widest == Scope::device ? 2 : 1); }

}  // namespace

void Knowledge::join(const Knowledge& other) {
  view.join(other.view);
  for (const Scope scope : kScopes) {
    pending[scope].join(other.pending[scope]);
    fenced[scope].join(other.fenced[scope]);
  }
}

void Ordering::start(uint64_t block, Time floor) {
  for (const unsigned warp : EachLane{learned_warps_}) {
    warps_[warp].groups.clear();
    warps_[warp].fenced_lanes = {};
  }
  learned_warps_ = 0;
  barrier();
  if (has_common_) common_ = {};
  has_common_ = false;
  block_ = block;
  floor_ = floor;
}

Time Ordering::tick(unsigned warp) {
  advance(warp, ticks_[warp] + 1);
  return now(warp);
}

void Ordering::advance(unsigned warp, Time ticks) {
  ticks_[warp] = ticks;
  most_ticks_ = std::max(most_ticks_, ticks);
}

const Knowledge& Ordering::knowledge(unsigned thread) const {
  for (const Group& group : warps_[thread / kWarpSize].groups) {
    if (has_lane(group.lanes, thread % kWarpSize)) return group.knowledge;
  }
  return common_;
}

template <class Change>
void Ordering::change(unsigned warp, LaneMask lanes, const Change& apply) {
  std::vector<Group>& groups = warps_[warp].groups;
  if (groups.empty()) groups.push_back({kAllLanes, common_});
  learned_warps_ |= 1U << warp;
  for (size_t i = groups.size(); i-- > 0;) {
    const LaneMask inside = groups[i].lanes & lanes;
    if (inside == 0) continue;
    if (inside != groups[i].lanes) groups.push_back({groups[i].lanes & ~lanes, groups[i].knowledge});
    groups[i].lanes = inside;
    apply(groups[i].knowledge);
  }
}

Clock Ordering::own_fences(unsigned warp, LaneMask lanes, Scope scope) const {
  const Warp& state = warps_[warp];
  lanes &= state.fenced_lanes[scope];
  if (lanes == 0) return {};
  LaneTimes bounds{};
  for (const unsigned lane : EachLane{lanes}) bounds[lane] = (*state.fenced_at)[scope][lane];
  return Clock::of_warp(block_, warp, bounds);
}

Knowledge Ordering::collect(unsigned warp, LaneMask lanes) const {
  if (warps_[warp].groups.empty()) return common_;
  Knowledge all;
  for (const Group& group : warps_[warp].groups) {
    if ((group.lanes & lanes) != 0) all.join(group.knowledge);
  }
  for (const Scope scope : kScopes) all.fenced[scope].known.join(own_fences(warp, lanes, scope));
  return all;
}

LaneTimes Ordering::seen_by(unsigned warp, LaneMask lanes) const {
  const Warp& state = warps_[warp];
  LaneTimes seen;
  seen.fill(state.floor);
  if (!state.has_matrix) return seen;
  for (const unsigned lane : EachLane{lanes}) {
    const LaneTimes& row = (*state.matrix)[lane];
    for (unsigned other = 0; other < kWarpSize; ++other) seen[other] = std::max(seen[other], row[other]);
  }
  return seen;
}

Clock Ordering::local_clock(unsigned warp, const LaneTimes& seen) {
  if (floor_clock_.empty() && floor_ > 1) floor_clock_ = Clock::of_block(block_, floor_);
  Clock clock = floor_clock_;
  if (seen != LaneTimes{}) clock.join(Clock::of_warp(block_, warp, seen));
  return clock;
}

/// All that precedes these lanes locally, up to this moment.
Clock Ordering::all_done_by(unsigned warp, LaneMask lanes) {
  const Time time = tick(warp);
  LaneTimes seen = seen_by(warp, lanes);
  for (const unsigned lane : EachLane{lanes}) seen[lane] = time;
  return local_clock(warp, seen);
}

void Ordering::barrier() {
  if (learned_warps_ != 0) {
    Knowledge all;
    for (const unsigned warp : EachLane{learned_warps_}) {
      all.join(collect(warp, kAllLanes));
      warps_[warp].groups.clear();
      warps_[warp].fenced_lanes = {};
    }
    common_ = std::move(all);
    has_common_ = true;
  }
  for (const unsigned warp : EachLane{synced_warps_}) {
    warps_[warp].floor = 0;
    warps_[warp].has_matrix = false;
  }
  learned_warps_ = synced_warps_ = 0;
  floor_ = latest() + 1;
  floor_clock_ = {};
  if (most_ticks_ != 0) ticks_ = {};
  most_ticks_ = 0;
}

void Ordering::sync_some_lanes(unsigned warp, LaneMask lanes, Time time) {
  Warp& state = warps_[warp];
  if (!state.matrix) state.matrix = std::make_unique<std::array<LaneTimes, kWarpSize>>();
  LaneTimes seen = seen_by(warp, lanes);
  if (!state.has_matrix) *state.matrix = {};
  state.has_matrix = true;
  for (const unsigned lane : EachLane{lanes}) seen[lane] = time;
  for (const unsigned lane : EachLane{lanes}) (*state.matrix)[lane] = seen;
}

void Ordering::sync_warp(unsigned warp, LaneMask lanes) {
  Warp& state = warps_[warp];
  const Time time = tick(warp);
  synced_warps_ |= 1U << warp;
  if (lanes == kAllLanes) {
    state.floor = time;
    state.has_matrix = false;
  } else {
    sync_some_lanes(warp, lanes, time);
  }
  if (state.groups.size() <= 1 && (state.fenced_lanes.block & lanes) == 0) return;
  Knowledge all = collect(warp, lanes);
  for (Group& group : state.groups) group.lanes &= ~lanes;
  std::erase_if(state.groups, [](const Group& group) { return group.lanes == 0; });
  state.groups.push_back({lanes, std::move(all)});
  for (const Scope scope : kScopes) state.fenced_lanes[scope] &= ~lanes;
}

void Ordering::arrive(Knowledge& meeting, unsigned warp, LaneMask lanes) {
  meeting.join(collect(warp, lanes));
  meeting.view.known.join(all_done_by(warp, lanes));
}

void Ordering::depart(const Knowledge& meeting, unsigned warp, LaneMask lanes) {
  change(warp, lanes, [&](Knowledge& knowledge) { knowledge.join(meeting); });
}

void Ordering::fence(unsigned warp, LaneMask lanes, const Fence& fence) {
  Warp& state = warps_[warp];
  const Time time = tick(warp);
  const auto scopes = scopes_within(fence.scope);
  for (LaneMask rest = lanes; rest != 0;) {
    const LaneMask alike = state.has_matrix ? lane_bit(first_lane(rest)) : rest;
    const Clock local = local_clock(warp, seen_by(warp, alike));
    change(warp, alike, [&](Knowledge& knowledge) {
      for (const Scope scope : scopes) {
        if (fence.acquires) knowledge.view.join(std::exchange(knowledge.pending[scope], {}));
      }
      if (!fence.releases) return;
      View now = knowledge.view;
      now.known.join(local);
      // What a thread knows only grows, so this holds all that its earlier fences held.
      for (const Scope scope : scopes) knowledge.fenced[scope] = now;
    });
    rest &= ~alike;
  }
  if (!fence.releases) return;
  if (!state.fenced_at) state.fenced_at = std::make_unique<ByScope<LaneTimes>>();
  for (const Scope scope : scopes) {
    state.fenced_lanes[scope] |= lanes;
    for (const unsigned lane : EachLane{lanes}) (*state.fenced_at)[scope][lane] = time;
  }
}

bool Ordering::has_fenced(unsigned warp) const {
  const Warp& state = warps_[warp];
  const auto has = [](const Knowledge& knowledge) { return !knowledge.fenced.block.empty(); };
  return state.fenced_lanes.block != 0 || has(common_) || std::ranges::any_of(state.groups, has, &Group::knowledge);
}

ByScope<View> Ordering::publish(unsigned warp, LaneMask lanes, const Site& site) {
  ByScope<View> published;
  if (site.releases) {
    published.block = collect(warp, lanes).view;
    published.block.known.join(all_done_by(warp, lanes));
    if (site.scope == Scope::device) published.device = published.block;
    return published;
  }
  for (const Scope scope : scopes_within(site.scope)) {
    if (warps_[warp].groups.empty()) published[scope] = common_.fenced[scope];
    for (const Group& group : warps_[warp].groups) {
      if ((group.lanes & lanes) != 0) published[scope].join(group.knowledge.fenced[scope]);
    }
    published[scope].known.join(own_fences(warp, lanes, scope));
  }
  return published;
}

void Ordering::observe(unsigned warp, LaneMask lanes, const Site& site, const ByScope<View>& published,
                       bool takes_lock) {
  if (lanes == 0) return;
  change(warp, lanes, [&](Knowledge& knowledge) {
    for (const Scope scope : kScopes) {
      const View& view = published[scope];
      (site.acquires ? knowledge.view : knowledge.pending[scope]).join(view);
      if (site.acquires || takes_lock) continue;
      knowledge.view.hinted.join(view.known);
      knowledge.view.hinted.join(view.hinted);
    }
  });
}

}  // namespace warpsan::races
