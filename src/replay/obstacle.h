#pragma once

#include <string>

#include "findings/evidence/gpu.h"

namespace warpsan::replay {

/// Thrown for a launch that cannot be captured or replayed.
struct Obstructed {
  findings::Obstacle obstacle = findings::Obstacle::none;
  std::string detail;
};

}  // namespace warpsan::replay
