#include "debuggee/threads/lane_groups.h"

#include <algorithm>

#include "support/number_ranges.h"

namespace warpsan::debuggee {
namespace {

using engine::Group;
using engine::Warp;
using State = remote::LaneGroup::State;

LaneMask existing_lanes(const engine::Block& block, const Warp& warp) {
  const uint64_t left = block.launch().block.volume() - uint64_t{warp.index} * kWarpSize;
  return left >= kWarpSize ? kAllLanes : lane_bit(left) - 1;
}

std::string awaited_at_barrier(engine::Block& block, const Warp& warp) {
  const auto elsewhere = [](const Warp& each) { return each.live & ~each.lanes_in(Group::State::at_barrier); };
  if (elsewhere(warp) != 0) return numbered("lane", elsewhere(warp));
  LaneMask warps = 0;
  for (const unsigned index : EachLane{block.live_warps()}) {
    const Warp& other = block.warps()[index];
    if (other.storage == nullptr || elsewhere(other) != 0) warps |= lane_bit(index);
  }
  return warps != 0 ? numbered("warp", warps) : "";
}

std::string awaited_at_collective(const Warp& warp, const Group& group) {
  const auto named =
      static_cast<LaneMask>(warp.bits(warp.kernel->instruction(group.pc).sources[0], first_lane(group.lanes)));
  const LaneMask absent = named & warp.live & ~group.lanes;
  return absent != 0 ? numbered("lane", absent) : "";
}

/// With no sites yet.
std::vector<remote::LaneGroup> groups_of(engine::Block& block, const Warp& warp) {
  std::vector<remote::LaneGroup> groups;
  LaneMask running = warp.active;
  for (const Group& group : warp.groups()) {
    running &= ~group.lanes;
    remote::LaneGroup& own = groups.emplace_back(remote::LaneGroup{warp.index, group.lanes});
    if (group.state == Group::State::ready && warp.active != 0) own.state = State::diverged;
    if (group.state == Group::State::spinning) own.state = State::looping;
    if (group.state == Group::State::at_barrier)
      std::tie(own.state, own.waits_for) = std::pair(State::at_barrier, awaited_at_barrier(block, warp));
    if (group.state == Group::State::at_collective)
      std::tie(own.state, own.waits_for) = std::pair(State::at_collective, awaited_at_collective(warp, group));
  }
  groups.push_back({warp.index, running});
  return groups;
}

}  // namespace

std::vector<remote::LaneGroup> lane_groups(engine::Block& block, const std::function<Lane(Warp&, unsigned)>& lane_of) {
  std::vector<remote::LaneGroup> groups;
  for (Warp& warp : block.warps()) {
    const LaneMask live = has_lane(block.live_warps(), warp.index) ? block.live_lanes(warp.index) : 0;
    if (const LaneMask gone = existing_lanes(block, warp) & ~live) groups.push_back({warp.index, gone, State::exited});
    if (live != 0 && warp.storage == nullptr) groups.push_back({warp.index, live, State::unstarted});
    if (live == 0 || warp.storage == nullptr) continue;
    for (remote::LaneGroup& group : groups_of(block, warp)) {
      // Lanes at one instruction may have come by different calls.
      for (LaneMask rest = group.lanes & live; rest != 0; rest &= ~group.lanes) {
        group.lanes = rest & warp.storage->calls.lanes_like(first_lane(rest));
        group.site = lane_of(warp, first_lane(rest)).site();
        groups.push_back(group);
      }
    }
  }
  std::ranges::sort(groups, {}, [](const auto& each) { return std::pair(each.warp, first_lane(each.lanes)); });
  return groups;
}

}  // namespace warpsan::debuggee
