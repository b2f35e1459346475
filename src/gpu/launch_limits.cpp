#include "gpu/launch_limits.h"

#include <algorithm>

#include "gpu/driver.h"
#include "runtime/kernels/launch_shape.h"
#include "support/align.h"
#include "support/lane_mask.h"

namespace warpsan::gpu {
namespace {

using findings::BadLaunch;

void* function_of(const KernelWork& work) {
  void* function = work.handle;
  if (work.kernel.needs_function) driver<"cuKernelGetFunction">(&function, work.handle);
  return function;
}

device::Limits device_limits() {
  const auto of = [](CUdevice_attribute attribute) { return static_cast<uint32_t>(device_attribute(attribute)); };
  return {.block = {of(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X), of(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y),
                    of(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)},
          .grid = {of(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X), of(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y),
                   of(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)},
          .threads_per_block = of(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
          .registers_per_block = of(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK),
          .shared_per_block_opt_in = of(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)};
}

}  // namespace

uint64_t resident_blocks(const KernelWork& work) {
  int each = 1;
  driver<"cuOccupancyMaxActiveBlocksPerMultiprocessor">(&each, function_of(work), static_cast<int>(work.block.volume()),
                                                        size_t{work.dynamic_shared_bytes});
  return static_cast<uint64_t>(std::max(each, 1)) * device_attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
}

std::optional<BadLaunch> broken_limit(const KernelWork& work) {
  const auto of_kernel = [function = function_of(work)](CUfunction_attribute attribute) {
    int value = 0;
    driver<"cuFuncGetAttribute">(&value, attribute, function);
    return static_cast<uint32_t>(value);
  };
  const uint64_t most_threads = of_kernel(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK), threads = work.block.volume();
  if (most_threads == 0) return std::nullopt;  // It is no kernel.
  const device::Limits limits = device_limits();
  const uint32_t static_shared = of_kernel(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES),
                 registers = of_kernel(CU_FUNC_ATTRIBUTE_NUM_REGS);

  std::optional<BadLaunch> bad = runtime::check_shape(limits, work.grid, work.block);
  if (!bad) {
    bad = runtime::check_shared_memory(limits, static_shared, work.dynamic_shared_bytes,
                                       of_kernel(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES));
  }
  if (!bad && threads > most_threads) {
    // Registers are given out eight at a time, to four warps at a time.
    const bool lacks_registers =
        align_up(most_threads + 1, uint64_t{4} * kWarpSize) * align_up(registers, 8) > limits.registers_per_block;
    bad = runtime::over(lacks_registers ? BadLaunch::Problem::registers : BadLaunch::Problem::launch_bounds, threads,
                        most_threads);
  }
  if (!bad && work.cooperative && work.grid.volume() > resident_blocks(work))
    bad = runtime::over(BadLaunch::Problem::cooperative_grid, work.grid.volume(), resident_blocks(work));
  if (!bad) return std::nullopt;
  bad->static_shared_bytes = static_shared;
  bad->registers_per_thread = registers;
  bad->device = device_name();
  return bad;
}

}  // namespace warpsan::gpu
