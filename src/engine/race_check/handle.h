#pragma once

#include <memory>

namespace warpsan::engine {

class BlockRaces;
class LaunchRaces;

struct RecycleRaces {
  void operator()(LaunchRaces* races) const;
};
using RacesHandle = std::unique_ptr<LaunchRaces, RecycleRaces>;

}  // namespace warpsan::engine
