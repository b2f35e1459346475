// A quick way to tell that an interval of shared memory has no race, where warps pass data between their own lanes.
#pragma once

#include <cstdint>
#include <vector>

#include "races/shared/shared_log.h"

namespace warpsan::races {

/// One for each worker.
class WarpScreen {
 public:
  /// True if all accesses that conflict are by one thread, or by one warp with a __syncwarp of all its lanes between.
  bool orders_all_conflicts(const SharedLog& log, const Kernel& kernel, uint32_t shared_bytes);

 private:
  /// Who made a cell's latest accesses of one kind. From the highest bits down: the number of the screening, the warp,
  /// how many times it had synchronised, and the lane. A warp or lane of 32 stands for several.
  using Mark = uint32_t;
  static constexpr Mark kStep = 1U << 6, kWarp = 1U << 17, kScreening = 1U << 23;

  struct Cell {
    Mark write, read, atomic;
  };

  class Toucher;

  std::vector<Cell> cells_;
  Mark screening_ = 0;
};

}  // namespace warpsan::races
