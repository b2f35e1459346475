// libcudadevrt's grid barrier, which Numba's `grid.sync()` calls. C++ has its own in cooperative_groups.h.
#pragma once

#include <memory>
#include <vector>

#include "ptx/module.h"

namespace warpsan::runtime {

/// Adds a module that defines it, if one of the others calls it.
void add_grid_barrier(std::vector<std::shared_ptr<const ptx::Module>>& modules);

}  // namespace warpsan::runtime
