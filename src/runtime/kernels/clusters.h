// The rules for launching in thread block clusters, and a kernel's attributes about them.
#pragma once

#include <optional>

#include "runtime/work.h"

namespace warpsan::runtime {

/// The most blocks that a cluster of this kernel may have: 1 on a GPU without clusters.
uint32_t most_blocks_in_cluster(const Device& device, const Function& function);

/// A kernel with `__block_size__` is launched with a number of clusters and no block. The second undoes the first.
void count_grid_in_blocks(KernelLaunch& launch);
Dim3 grid_as_given(const KernelLaunch& launch);

/// Gives a launch that names no cluster the one that its kernel requires, and says what is wrong with it, if anything.
std::optional<findings::BadLaunch> settle_cluster(const Device& device, KernelLaunch& launch);

void set_cluster_attribute(Call& call, Function& function, cudaFuncAttribute attribute, int value);
void get_cluster_attributes(const Function& function, cudaFuncAttributes& attributes);

}  // namespace warpsan::runtime
