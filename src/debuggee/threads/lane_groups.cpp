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

}  // namespace

std::vector<remote::LaneGroup> lane_groups(engine::Block& block, const std::function<Lane(Warp&, unsigned)>& lane_of) {
  std::vector<remote::LaneGroup> groups;
  for (Warp& warp : block.warps()) {
    const size_t first = groups.size();
    const LaneMask live = has_lane(block.live_warps(), warp.index) ? block.live_lanes(warp.index) : 0;
    // Lanes at one instruction may have come by different calls.
    const auto add = [&](LaneMask lanes, State state, const std::string& waits_for = "") {
      while ((lanes &= live) != 0) {
        const LaneMask alike = lanes & warp.storage->calls.lanes_like(first_lane(lanes));
        groups.push_back({warp.index, alike, state, lane_of(warp, first_lane(lanes)).site(), waits_for});
        lanes &= ~alike;
      }
    };
    if (live != 0 && warp.storage == nullptr) groups.push_back({warp.index, live, State::unstarted});
    if (live != 0 && warp.storage != nullptr) {
      LaneMask running = warp.active;
      for (const Group& group : warp.groups()) {
        running &= ~group.lanes;
        if (group.state == Group::State::ready) add(group.lanes, warp.active != 0 ? State::diverged : State::running);
        if (group.state == Group::State::spinning) add(group.lanes, State::looping);
        if (group.state == Group::State::at_barrier)
          add(group.lanes, State::at_barrier, awaited_at_barrier(block, warp));
        if (group.state == Group::State::at_collective)
          add(group.lanes, State::at_collective, awaited_at_collective(warp, group));
      }
      add(running, State::running);
    }
    if (const LaneMask gone = existing_lanes(block, warp) & ~live) groups.push_back({warp.index, gone, State::exited});
    std::ranges::sort(std::span(groups).subspan(first), {}, [](const auto& each) { return first_lane(each.lanes); });
  }
  return groups;
}

}  // namespace warpsan::debuggee
