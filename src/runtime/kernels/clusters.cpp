#include "runtime/kernels/clusters.h"

#include <algorithm>
#include <array>

namespace warpsan::runtime {
namespace {

using findings::BadLaunch;
using Problem = BadLaunch::Problem;

// CUDA Programming Guide, "Thread Block Clusters"
constexpr uint32_t kPortableBlocks = 8, kMostBlocks = 16;
constexpr std::array kAxes{&Dim3::x, &Dim3::y, &Dim3::z};

Dim3 required_cluster(const Function& function) {
  return info(*function.kernel).required_cluster.value_or(function.required_cluster);
}

/// How many blocks each one of the grid stands for, as the program gives it.
uint64_t blocks_per_unit(const engine::KernelInfo& kernel, uint32_t Dim3::* axis) {
  return kernel.grid_counts_clusters ? std::max(kernel.required_cluster.value_or(Dim3{}).*axis, 1U) : 1;
}

}  // namespace

uint32_t most_blocks_in_cluster(const Device& device, const Function& function) {
  const auto supported = device.profile.attributes.find("ClusterLaunch");
  if (supported == device.profile.attributes.end() || supported->second == 0) return 1;
  return std::min(function.allows_large_clusters ? kMostBlocks : kPortableBlocks,
                  info(*function.kernel).max_cluster_blocks.value_or(kMostBlocks));
}

void count_grid_in_blocks(KernelLaunch& launch) {
  const engine::KernelInfo& kernel = info(*launch.function->kernel);
  if (!kernel.grid_counts_clusters) return;
  if (launch.block == Dim3{1, 1, 1}) launch.block = kernel.required_threads.value_or(launch.block);
  for (const auto axis : kAxes) {
    const uint64_t blocks = launch.grid.*axis * blocks_per_unit(kernel, axis);
    launch.grid.*axis = std::min<uint64_t>(blocks, UINT32_MAX);
  }
}

Dim3 grid_as_given(const KernelLaunch& launch) {
  Dim3 grid = launch.grid;
  for (const auto axis : kAxes) grid.*axis /= blocks_per_unit(info(*launch.function->kernel), axis);
  return grid;
}

std::optional<BadLaunch> settle_cluster(const Device& device, KernelLaunch& launch) {
  const Function& function = *launch.function;
  const Dim3 required = required_cluster(function);
  if (launch.cluster == Dim3{}) launch.cluster = required;
  const bool is_missing = launch.cluster == Dim3{};
  if (is_missing && !info(*function.kernel).needs_cluster) return std::nullopt;
  if (launch.cluster.volume() == 0 || (required != Dim3{} && launch.cluster != required))
    return BadLaunch{.problem = Problem::required_cluster, .required_block = required};
  for (char name = 'x'; const auto axis : kAxes) {
    if (launch.grid.*axis % launch.cluster.*axis != 0) {
      return BadLaunch{
          .problem = Problem::cluster_shape, .value = launch.grid.*axis, .limit = launch.cluster.*axis, .axis = name};
    }
    ++name;
  }
  const uint32_t most = most_blocks_in_cluster(device, function);
  if (launch.cluster.volume() <= most) return std::nullopt;
  const bool is_own_limit = info(*function.kernel).max_cluster_blocks == most;
  return BadLaunch{.problem = is_own_limit ? Problem::cluster_bounds : Problem::cluster_blocks,
                   .value = launch.cluster.volume(),
                   .limit = most};
}

void set_cluster_attribute(Call& call, Function& function, cudaFuncAttribute attribute, int value) {
  if (attribute == cudaFuncAttributeNonPortableClusterSizeAllowed) {
    function.allows_large_clusters = value != 0;
  } else if (attribute == cudaFuncAttributeClusterSchedulingPolicyPreference) {
    call.require(value >= 0 && value <= cudaClusterSchedulingPolicyLoadBalancing, "value", value);
    function.cluster_policy = value;
  } else {
    const auto axis = static_cast<size_t>(attribute - cudaFuncAttributeRequiredClusterWidth);
    call.require(axis < kAxes.size(), "attr", attribute);
    call.require(value >= 0 && !info(*function.kernel).required_cluster, "value", value);
    function.required_cluster.*kAxes.at(axis) = value;
  }
}

void get_cluster_attributes(const Function& function, cudaFuncAttributes& attributes) {
  const Dim3 required = required_cluster(function);
  attributes.clusterDimMustBeSet = info(*function.kernel).needs_cluster ? 1 : 0;
  attributes.requiredClusterWidth = static_cast<int>(required.x);
  attributes.requiredClusterHeight = static_cast<int>(required.y);
  attributes.requiredClusterDepth = static_cast<int>(required.z);
  attributes.clusterSchedulingPolicyPreference = function.cluster_policy;
  attributes.nonPortableClusterSizeAllowed = function.allows_large_clusters ? 1 : 0;
}

}  // namespace warpsan::runtime
