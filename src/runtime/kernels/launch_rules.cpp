#include "runtime/kernels/launch_rules.h"

#include <optional>

#include "device/occupancy.h"
#include "runtime/kernels/clusters.h"
#include "runtime/kernels/launch_shape.h"
#include "runtime/machine.h"

namespace warpsan::runtime {
namespace {

using findings::BadLaunch;
using Problem = BadLaunch::Problem;

std::optional<BadLaunch> check_resources(const device::Profile& profile, const KernelLaunch& launch) {
  const Function& function = *launch.function;
  const engine::KernelInfo& kernel = info(*function.kernel);
  const uint64_t threads = launch.block.volume();
  if (kernel.max_threads && threads > kernel.max_threads->volume()) {
    return over(Problem::launch_bounds, threads, kernel.max_threads->volume());
  }
  if (kernel.required_threads && launch.block != *kernel.required_threads) {
    return BadLaunch{.problem = Problem::required_block, .required_block = *kernel.required_threads};
  }
  if (auto bad = check_shared_memory(profile.limits, kernel.static_shared_bytes, launch.dynamic_shared_bytes,
                                     function.max_dynamic_shared_bytes))
    return bad;
  const uint64_t fitting = device::max_threads_per_block(profile, function.registers_per_thread);
  if (threads > fitting) return over(Problem::registers, threads, fitting);
  return std::nullopt;
}

[[noreturn]] void refuse(Call& call, const Device& device, const KernelLaunch& launch, cudaError_t error,
                         BadLaunch evidence) {
  if (this_thread().kernel_stack != 0) error = cudaErrorInvalidConfiguration;  // Observed.
  const engine::KernelInfo& kernel = info(*launch.function->kernel);
  evidence.static_shared_bytes = kernel.static_shared_bytes;
  evidence.registers_per_thread = launch.function->registers_per_thread;
  evidence.device = device.profile.name;
  call.fail(error, std::move(evidence),
            findings::LaunchInfo{kernel.name, launch.grid, launch.block, launch.dynamic_shared_bytes, device.ordinal(),
                                 call.stack()});
}

}  // namespace

uint64_t max_threads_per_block(const Device& device, const Function& function) {
  const engine::KernelInfo& kernel = info(*function.kernel);
  const uint64_t fitting = device::max_threads_per_block(device.profile, function.registers_per_thread);
  const std::optional<Dim3>& bound = kernel.required_threads ? kernel.required_threads : kernel.max_threads;
  return bound ? std::min(fitting, bound->volume()) : fitting;
}

uint32_t blocks_per_multiprocessor(const Device& device, const Function& function, uint64_t threads,
                                   uint64_t dynamic_shared_bytes) {
  if (dynamic_shared_bytes > function.max_dynamic_shared_bytes) return 0;
  const uint64_t shared_bytes = info(*function.kernel).static_shared_bytes + dynamic_shared_bytes;
  return device::blocks_per_multiprocessor(device.profile, {threads, shared_bytes, function.registers_per_thread});
}

void admit(Call& call, const Device& device, KernelLaunch& launch) {
  if (launch.cooperative) require_feature(call, device, "CooperativeLaunch");
  if (auto bad = check_shape(device.profile.limits, launch.grid, launch.block)) {
    const bool is_cuda_12 = call.runtime().version < kCuda13;
    refuse(call, device, launch, is_cuda_12 ? cudaErrorInvalidConfiguration : cudaErrorInvalidValue, *bad);
  }
  if (auto bad = check_resources(device.profile, launch)) {
    const bool lacks_registers = bad->problem == Problem::registers;
    refuse(call, device, launch, lacks_registers ? cudaErrorLaunchOutOfResources : cudaErrorInvalidValue, *bad);
  }
  if (auto bad = settle_cluster(device, launch)) refuse(call, device, launch, cudaErrorInvalidClusterSize, *bad);
  launch.resident_blocks =
      uint64_t{device.profile.limits.multiprocessors} *
      blocks_per_multiprocessor(device, *launch.function, launch.block.volume(), launch.dynamic_shared_bytes);
  if (launch.cooperative && launch.grid.volume() > launch.resident_blocks) {
    refuse(call, device, launch, cudaErrorCooperativeLaunchTooLarge,
           over(Problem::cooperative_grid, launch.grid.volume(), launch.resident_blocks));
  }
}

}  // namespace warpsan::runtime
