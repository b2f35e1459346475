#pragma once

#include <string>

#include "findings/gpu_evidence.h"

namespace warpsan::replay {

/// Thrown for a launch that cannot be captured or replayed.
struct Obstructed {
  findings::Obstacle obstacle = findings::Obstacle::none;
  std::string detail;
};

}  // namespace warpsan::replay
