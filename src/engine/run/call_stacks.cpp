#include "engine/run/call_stacks.h"

#include <numeric>

#include "engine/undefined/register_lanes.h"

namespace warpsan::engine {

LaneMask CallStacks::lanes_like(unsigned lane) const { return lanes_holding(tops_.data(), tops_[lane]); }

CallFrame& CallStacks::push(LaneMask lanes) {
  if (unused_.empty()) {
    unused_.push_back(frames_.size());
    frames_.emplace_back();
  }
  const uint32_t number = unused_.back();
  unused_.pop_back();
  CallFrame& frame = frames_[number];
  frame.caller = tops_[first_lane(lanes)];
  frame.lanes = lanes;
  for (const unsigned lane : EachLane{lanes}) tops_[lane] = number;
  return frame;
}

void CallStacks::pop(LaneMask lanes) {
  const uint32_t number = tops_[first_lane(lanes)];
  CallFrame& frame = frames_[number];
  for (const unsigned lane : EachLane{lanes}) tops_[lane] = frame.caller;
  frame.lanes &= ~lanes;
  if (frame.lanes == 0) unused_.push_back(number);
}

void CallStacks::clear() {
  tops_ = {};
  unused_.resize(frames_.size() - 1);
  std::iota(unused_.rbegin(), unused_.rend(), 1);
}

}  // namespace warpsan::engine
