// A kernel that never runs: the device refuses its shape or resources, or has no code for it.
#include <fmt/core.h>

#include "report/explain/host_call.h"
#include "support/cuda_version.h"
#include "support/driver_names.h"

namespace warpsan::report {
namespace {

using findings::BadLaunch;

std::string beside_static(const BadLaunch& bad) {
  return bad.static_shared_bytes == 0 ? "" : fmt::format(" beside its {} of static", bytes(bad.static_shared_bytes));
}

Wording word_grid_dimension(const BadLaunch& bad) {
  if (bad.axis == 'x') {
    return {fmt::format("the grid's x dimension is {}, which as an `int` is {}", number(bad.value),
                        static_cast<int32_t>(bad.value)),
            "look for a negative count, or a product that overflowed `int`"};
  }
  return {fmt::format("the grid has {} blocks along {}, and the limit is {}", number(bad.value), bad.axis,
                      number(bad.limit)),
          "put the long dimension in x, which allows 2,147,483,647 blocks, or let each block cover more of it"};
}

Wording word(const BadLaunch& bad, const findings::LaunchInfo& launch) {
  const std::string kernel = function_name(launch.kernel);
  switch (bad.problem) {
    case BadLaunch::Problem::empty_grid:
      return {fmt::format("the grid has no blocks: its {} dimension is 0", bad.axis),
              "round the division up, as in `(n + threads - 1) / threads`, and skip the launch when there is no work; "
              "an unused dimension is 1"};
    case BadLaunch::Problem::empty_block:
      return {fmt::format("the block has no threads: its {} dimension is 0", bad.axis),
              "skip the launch when there is no work; an unused dimension is 1"};
    case BadLaunch::Problem::grid_dimension:
      return word_grid_dimension(bad);
    case BadLaunch::Problem::block_dimension:
      return {fmt::format("the block has {} threads along {}, and the limit is {}", number(bad.value), bad.axis,
                          number(bad.limit)),
              "put the long dimension in x or y"};
    case BadLaunch::Problem::block_threads:
      return {
          fmt::format("the block has {} threads, and the limit is {}", number(bad.value), number(bad.limit)),
          launch.grid.volume() > 1 && launch.grid.volume() <= bad.limit && launch.grid.volume() % 32 == 0
              ? "the grid comes first in `<<<grid, block>>>`: if the two are not swapped, use more and smaller blocks"
              : "use more and smaller blocks; the limit is on the product of the block's dimensions"};
    case BadLaunch::Problem::launch_bounds:
      return {fmt::format("the block has {} threads, but the `__launch_bounds__` of `{}` allow {}", number(bad.value),
                          kernel, number(bad.limit)),
              fmt::format("launch at most {} threads a block, or raise the bound to {}", bad.limit, bad.value)};
    case BadLaunch::Problem::required_block:
      return {fmt::format("the block is {}, but `{}` was compiled for exactly {}", shape(launch.block), kernel,
                          shape(bad.required_block)),
              "launch it with that shape"};
    case BadLaunch::Problem::registers:
      return {fmt::format("the block has {} threads, but `{}` uses {} registers a thread, so only {} fit",
                          number(bad.value), kernel, bad.registers_per_thread, number(bad.limit)),
              fmt::format("launch at most {} threads a block, or add `__launch_bounds__({})` so that the compiler uses "
                          "fewer registers. A -G build uses more than an optimised one",
                          bad.limit, bad.value)};
    case BadLaunch::Problem::shared_needs_opt_in:
      return {fmt::format("the launch asks for {} of dynamic shared memory, but `{}` is allowed {}{}", bytes(bad.value),
                          kernel, bytes(bad.limit), beside_static(bad)),
              fmt::format("raise its limit before the launch: `cudaFuncSetAttribute({}, "
                          "cudaFuncAttributeMaxDynamicSharedMemorySize, {})`",
                          kernel, bad.value)};
    case BadLaunch::Problem::shared_over_device:
      return {fmt::format("the launch asks for {} of dynamic shared memory, and on the {} a block can have {}{}",
                          bytes(bad.value), bad.device, bytes(bad.limit), beside_static(bad)),
              "the size is for one block, not for the grid: use smaller tiles, or keep the data in global memory"};
    case BadLaunch::Problem::cooperative_grid:
      return {fmt::format("the cooperative launch has {} blocks, but the {} holds only {} at once", number(bad.value),
                          bad.device, number(bad.limit)),
              "size the grid as `cudaOccupancyMaxActiveBlocksPerMultiprocessor` times the number of multiprocessors, "
              "and loop over the work in the kernel"};
    case BadLaunch::Problem::cluster_blocks:
      return {fmt::format("the cluster has {} blocks, and on the {} the limit is {}", bad.value, bad.device, bad.limit),
              bad.limit == 1 ? "clusters need a GPU of compute capability 9.0 or later"
                             : "use at most 8, or up to 16 with `cudaFuncAttributeNonPortableClusterSizeAllowed`"};
    case BadLaunch::Problem::cluster_bounds:
      return {
          fmt::format("the cluster has {} blocks, but `{}` is declared for at most {}", bad.value, kernel, bad.limit),
          "launch smaller clusters, or raise the third argument of its `__launch_bounds__`"};
    case BadLaunch::Problem::cluster_shape:
      return {fmt::format("the grid has {} blocks along {}, which is not a multiple of the cluster's {}",
                          number(bad.value), bad.axis, bad.limit),
              "the grid is counted in blocks, not in clusters: round it up to whole clusters"};
    case BadLaunch::Problem::required_cluster:
      return {fmt::format("`{}` must be launched in clusters{}", kernel,
                          bad.required_block.volume() == 0 ? "" : " of " + shape(bad.required_block)),
              "give `cudaLaunchKernelEx` a `cudaLaunchAttributeClusterDimension` that agrees with the kernel's"};
  }
  return {};
}

std::string how_to_add_code(const findings::NoKernelImage& missing) {
  const std::string built_with = cuda_version_name(missing.cuda);
  if (missing.last_cuda != 0 && missing.cuda > missing.last_cuda) {
    return fmt::format(
        "the program was built with CUDA {}, which has dropped {}: build with CUDA {} or earlier, and `-arch=sm_{}`",
        built_with, missing.generation, cuda_version_name(missing.last_cuda), missing.capability);
  }
  if (missing.cuda != 0 && missing.cuda < missing.first_cuda) {
    return fmt::format(
        "CUDA {} is older than this GPU: build with CUDA {} or later and `-arch=sm_{}`, or add PTX for the driver to "
        "compile, "
        "with `-gencode arch=compute_80,code=compute_80`",
        built_with, cuda_version_name(missing.first_cuda), missing.capability);
  }
  return fmt::format("build with `-arch=sm_{0}`, or add `-gencode arch=compute_{0},code=[sm_{0},compute_{0}]`",
                     missing.capability);
}

}  // namespace

Diagnostic explain(const BadLaunch& launch, const Context& context) {
  Diagnostic diagnostic = diagnose_call(Kind::launch_config, launch.call, context, word(launch, *context.launch()));
  diagnostic.sections = {{"launch", context.describe(*context.launch()).text}};
  diagnostic.on_a_gpu = kNeverRuns;
  diagnostic.merge_key = diagnostic.headline;
  return diagnostic;
}

Diagnostic explain(const findings::NoKernelImage& missing, const Context& context) {
  Diagnostic diagnostic = diagnose_call(Kind::no_kernel_image, missing.call, context);
  diagnostic.headline = fmt::format("the program has no code for `{}` that the {} can run",
                                    function_name(missing.symbol), missing.device);
  diagnostic.sections = {{"targets", fmt::format("built for {}; the {} is sm_{}", listed(missing.targets),
                                                 missing.device, missing.capability)}};
  diagnostic.on_a_gpu = kNeverRuns;
  diagnostic.help = {{how_to_add_code(missing)}};
  if (is_driver_function(missing.call.name)) {
    diagnostic.headline = fmt::format("{} is given no code that the {} can run", subject(missing.call), missing.device);
    diagnostic.on_a_gpu = "the call fails in the same way";
    diagnostic.help.push_back({"if the code is meant for another GPU, name that with `--device`"});
  }
  diagnostic.notes = {
      "machine code (sm_XY) runs only within its major version X. PTX (compute_XY) also runs on newer GPUs, unless its "
      "target ends in a or f"};
  diagnostic.merge_key = missing.device + listed(missing.targets);
  return diagnostic;
}

}  // namespace warpsan::report
