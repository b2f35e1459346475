// Races that CUDA's header libraries have by design, and that no program can avoid or be harmed by.
#pragma once

#include "engine/launch.h"
#include "findings/evidence/race.h"

namespace warpsan::engine {

/// `address` is that of the race's object, if it is in global memory.
void drop_library_races(findings::DataRace& race, uint64_t address, const Launch& launch);

}  // namespace warpsan::engine
