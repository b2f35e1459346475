#pragma once

#include <functional>
#include <vector>

#include "debuggee/threads/lane.h"
#include "engine/run/block.h"
#include "remote/state.h"

namespace warpsan::debuggee {

/// Where all of a block's lanes are, and what they wait for. `lane_of` is asked for live ones.
std::vector<remote::LaneGroup> lane_groups(engine::Block& block,
                                           const std::function<Lane(engine::Warp&, unsigned)>& lane_of);

}  // namespace warpsan::debuggee
