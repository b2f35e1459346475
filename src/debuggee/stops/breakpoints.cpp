#include "debuggee/stops/breakpoints.h"

#include <algorithm>

#include "engine/run/block.h"

namespace warpsan::debuggee {
namespace {

/// Narrows a range to one position. False if that is outside it.
bool narrow(Dim3& low, Dim3& high, const std::optional<Dim3>& to) {
  if (!to) return true;
  if (to->x < low.x || to->y < low.y || to->z < low.z || to->x > high.x || to->y > high.y || to->z > high.z)
    return false;
  low = high = *to;
  return true;
}

}  // namespace

void Breakpoints::arm(const remote::Plan& plan, unsigned after_number, Twin& twin, const engine::Launch& launch) {
  *this = {};
  for (const remote::Trigger& trigger : plan.triggers) {
    if (!trigger.is_enabled || trigger.number <= after_number) continue;
    for (const auto [pc, frame] : twin.marks_of(trigger)) {
      Armed& armed = by_pc_.emplace(pc, Armed{trigger.number, frame, Condition(trigger)})->second;
      const Level& level = twin.levels(twin.noted().instruction(pc).site)[frame];
      if (armed.condition.expression) armed.bounds = &bounds_.emplace_back(launch, twin.scope(level));
      is_at_.resize(twin.noted().ops.size());
      is_at_[pc] = true;
    }
  }
}

bool Breakpoints::Armed::may_hold(Box box) const {
  return narrow(box.low.block, box.high.block, condition.block) &&
         narrow(box.low.thread, box.high.thread, condition.thread) &&
         (!condition.expression ||
          condition.expression->may_hold([&](std::string_view name) { return bounds->of_name(name, box); }));
}

bool Breakpoints::may_hit(Dim3 low_block, Dim3 high_block, Dim3 block_shape) const {
  const Box box{{low_block, {}}, {high_block, block_shape.position_of(block_shape.volume() - 1)}};
  return std::ranges::any_of(by_pc_, [&](const auto& each) { return each.second.may_hold(box); });
}

std::vector<Breakpoints::Hit> Breakpoints::test(const Lane& any) const {
  std::vector<Hit> hits;
  for (auto [each, end] = by_pc_.equal_range(any.pc); each != end; ++each) {
    const Armed& armed = each->second;
    Hit hit{.number = armed.number, .frame = armed.frame, .picks_threads = armed.condition.picks_threads()};
    for (const unsigned lane : EachLane{any.warp.active}) {
      if (armed.condition.holds(any.beside(lane), armed.frame, hit.error)) hit.lanes |= lane_bit(lane);
    }
    if (hit.lanes != 0) hits.push_back(std::move(hit));
  }
  return hits;
}

}  // namespace warpsan::debuggee
