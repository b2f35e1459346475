#include <array>
#include <cstring>
#include <span>

#include "runtime/api/checked_work.h"
#include "runtime/api/entry.h"
#include "runtime/kernels/clusters.h"
#include "runtime/kernels/launch_rules.h"
#include "runtime/kernels/loading.h"
#include "runtime/observe/trace.h"

namespace warpsan::runtime {
namespace {

struct Configuration {
  Dim3 grid, block;
  size_t dynamic_shared_bytes = 0;
  cudaStream_t stream = nullptr;
};

Dim3 to_dim3(dim3 size) { return {size.x, size.y, size.z}; }

std::vector<std::byte> pack_parameters(Call& call, const engine::KernelInfo& kernel,
                                       const std::byte* const* arguments) {
  std::vector<std::byte> packed(kernel.parameter_bytes);
  if (!kernel.parameters.empty()) call.deref(arguments, "args");
  for (const auto& [offset, size] : kernel.parameters) {
    std::memcpy(&packed[offset], &call.deref(*arguments++, "args[i]"), size);
  }
  return packed;
}

void launch(Call& call, const void* kernel, KernelLaunch shape, cudaStream_t handle,
            const std::byte* const* arguments) {
  if (call.trace() != nullptr) call.trace()->launches(kernel, shape, handle);
  KernelLaunch work = checked_launch(call, kernel, std::move(shape), arguments);
  if (call.trace() != nullptr) call.trace()->launches(kernel, work, handle);
  const auto stream = call.stream(handle);
  call.require_on_device(*stream, this_thread().device);
  submit(call, *stream, std::move(work));
}

template <bool Cooperative>
void launch_kernel(Call& call, const void* kernel, dim3 grid, dim3 block, const std::byte* const* arguments,
                   size_t dynamic_shared_bytes, cudaStream_t stream) {
  launch(call, kernel,
         {.grid = to_dim3(grid),
          .block = to_dim3(block),
          .dynamic_shared_bytes = dynamic_shared_bytes,
          .cooperative = Cooperative},
         stream, arguments);
}

std::span<const cudaLaunchAttribute> attributes_of(Call& call, const cudaLaunchConfig_t* config) {
  if (call.deref(config, "config").numAttrs != 0) call.deref(config->attrs, "config->attrs");
  return {config->attrs, config->numAttrs};
}

/// The attributes that are passed over here only tune speed, or allow an overlap that need not happen.
KernelLaunch shape_of(Call& call, const cudaLaunchConfig_t* config) {
  const auto attributes = attributes_of(call, config);
  KernelLaunch shape{.grid = to_dim3(config->gridDim),
                     .block = to_dim3(config->blockDim),
                     .dynamic_shared_bytes = config->dynamicSmemBytes};
  for (const cudaLaunchAttribute& attribute : attributes) {
    const auto& cluster = attribute.val.clusterDim;
    if (attribute.id == cudaLaunchAttributeCooperative) shape.cooperative = attribute.val.cooperative != 0;
    if (attribute.id == cudaLaunchAttributeClusterDimension) shape.cluster = {cluster.x, cluster.y, cluster.z};
  }
  return shape;
}

void launch_with_attributes(Call& call, const cudaLaunchConfig_t* config, const void* kernel,
                            const std::byte* const* arguments) {
  constexpr int kLaunchCompletionEvent = 12, kDeviceUpdatable = 13;  // Added in CUDA 12.3 and 12.4.
  for (const cudaLaunchAttribute& attribute : attributes_of(call, config)) {
    if (attribute.id == cudaLaunchAttributeProgrammaticEvent ||
        static_cast<int>(attribute.id) == kLaunchCompletionEvent)
      call.fail_unsupported(findings::UnsupportedUse::What::feature, "events that a launch records");
    if (static_cast<int>(attribute.id) == kDeviceUpdatable && attribute.val.cooperative != 0)
      call.fail_unsupported(findings::UnsupportedUse::What::feature, "nodes that kernels update");
  }
  launch(call, kernel, shape_of(call, config), config->stream, arguments);
}

KernelLaunch admitted(Call& call, const void* kernel, const cudaLaunchConfig_t* config) {
  KernelLaunch shape = shape_of(call, config);
  shape.function = find_function(call, call.device(), kernel);
  // A question about occupancy may leave the grid open.
  if (shape.grid.volume() == 0) shape.grid = shape.cluster.volume() != 0 ? shape.cluster : Dim3{1, 1, 1};
  count_grid_in_blocks(shape);
  admit(call, call.device(), shape);
  return shape;
}

void cudaOccupancyMaxPotentialClusterSize(Call& call, int* blocks, const void* kernel,
                                          const cudaLaunchConfig_t* config) {
  const KernelLaunch shape = admitted(call, kernel, config);
  call.deref(blocks, "clusterSize") = static_cast<int>(most_blocks_in_cluster(call.device(), *shape.function));
}

/// A GPU holds a few less, since a cluster must lie within one group of its multiprocessors.
void cudaOccupancyMaxActiveClusters(Call& call, int* clusters, const void* kernel, const cudaLaunchConfig_t* config) {
  const KernelLaunch shape = admitted(call, kernel, config);
  const uint64_t blocks = shape.cluster.volume();
  call.deref(clusters, "numClusters") = static_cast<int>(blocks != 0 ? shape.resident_blocks / blocks : 0);
}

/// `<<<...>>>` pushes, the arguments are evaluated, and the kernel's stub pops. An argument may launch another kernel,
/// or throw and leave its entry behind, so the stack is a ring.
struct PendingConfigurations {
  std::array<Configuration, 16> ring;
  size_t top = 0;
};
constinit thread_local PendingConfigurations pending;

cudaError_t push_configuration(dim3 grid, dim3 block, size_t dynamic_shared_bytes, cudaStream_t stream) {
  pending.ring[++pending.top % pending.ring.size()] = {to_dim3(grid), to_dim3(block), dynamic_shared_bytes, stream};
  return cudaSuccess;
}

cudaError_t pop_configuration(Dim3* grid, Dim3* block, size_t* dynamic_shared_bytes, cudaStream_t* stream) {
  const Configuration& top = pending.ring[pending.top-- % pending.ring.size()];
  *grid = top.grid;
  *block = top.block;
  *dynamic_shared_bytes = top.dynamic_shared_bytes;
  *stream = top.stream;
  return cudaSuccess;
}

/// A kernel's handle is the address of its stub, so one that is taken before registration is good afterwards.
cudaError_t get_kernel(const void** handle, const void* host_stub) {
  *handle = host_stub;
  return cudaSuccess;
}

}  // namespace

KernelLaunch checked_launch(Call& call, const void* kernel, KernelLaunch shape, const std::byte* const* arguments) {
  Device& device = call.device();
  shape.function = find_function(call, device, kernel);
  count_grid_in_blocks(shape);
  admit(call, device, shape);
  shape.parameters = pack_parameters(call, info(*shape.function->kernel), arguments);
  return shape;
}

EntryPoints launch_entry_points() {
  return {
      plain_entry("__cudaPushCallConfiguration", push_configuration),
      plain_entry("__cudaPopCallConfiguration", pop_configuration),
      plain_entry("__cudaGetKernel", get_kernel),
      entry<"cudaLaunchKernel", launch_kernel<false>>(),
      entry<"cudaLaunchKernel", launch_kernel<false>>().named("__cudaLaunchKernel"),
      entry<"cudaLaunchCooperativeKernel", launch_kernel<true>>(),
      entry<"cudaLaunchKernelEx", launch_with_attributes>().named("cudaLaunchKernelExC"),
      WARPSAN_ENTRY(cudaOccupancyMaxPotentialClusterSize),
      WARPSAN_ENTRY(cudaOccupancyMaxActiveClusters),
  };
}

}  // namespace warpsan::runtime
