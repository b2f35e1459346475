#include "runtime/kernels/launch_shape.h"

#include <algorithm>
#include <utility>

namespace warpsan::runtime {
namespace {

using findings::BadLaunch;
using Problem = BadLaunch::Problem;

std::optional<BadLaunch> check_axes(Dim3 size, Dim3 limit, Problem if_empty, Problem if_too_large) {
  for (const auto& [axis, member] : {std::pair('x', &Dim3::x), std::pair('y', &Dim3::y), std::pair('z', &Dim3::z)}) {
    if (size.*member != 0 && size.*member <= limit.*member) continue;
    BadLaunch bad = over(size.*member == 0 ? if_empty : if_too_large, size.*member, limit.*member);
    bad.axis = axis;
    return bad;
  }
  return std::nullopt;
}

}  // namespace

std::optional<BadLaunch> check_shape(const device::Limits& limits, Dim3 grid, Dim3 block) {
  if (auto bad = check_axes(grid, limits.grid, Problem::empty_grid, Problem::grid_dimension)) return bad;
  if (block.volume() > limits.threads_per_block) {
    return over(Problem::block_threads, block.volume(), limits.threads_per_block);
  }
  return check_axes(block, limits.block, Problem::empty_block, Problem::block_dimension);
}

std::optional<BadLaunch> check_shared_memory(const device::Limits& limits, uint64_t static_bytes,
                                             uint64_t dynamic_bytes, uint64_t allowed) {
  const uint64_t most =
      limits.shared_per_block_opt_in - std::min<uint64_t>(limits.shared_per_block_opt_in, static_bytes);
  if (dynamic_bytes > most) return over(Problem::shared_over_device, dynamic_bytes, most);
  if (dynamic_bytes > allowed) return over(Problem::shared_needs_opt_in, dynamic_bytes, allowed);
  return std::nullopt;
}

}  // namespace warpsan::runtime
