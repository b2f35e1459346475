#include <array>
#include <cstring>
#include <span>

#include "runtime/api/checked_work.h"
#include "runtime/api/entry.h"
#include "runtime/launch_rules.h"
#include "runtime/loading.h"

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

void launch(Call& call, const void* kernel, const Configuration& configuration, const std::byte* const* arguments,
            bool cooperative) {
  const KernelLaunch shape{.grid = configuration.grid,
                           .block = configuration.block,
                           .dynamic_shared_bytes = configuration.dynamic_shared_bytes,
                           .cooperative = cooperative};
  KernelLaunch work = checked_launch(call, kernel, shape, arguments);
  const auto stream = call.stream(configuration.stream);
  call.require_on_device(*stream, this_thread().device);
  submit(call, *stream, std::move(work));
}

template <bool Cooperative>
void launch_kernel(Call& call, const void* kernel, dim3 grid, dim3 block, const std::byte* const* arguments,
                   size_t dynamic_shared_bytes, cudaStream_t stream) {
  launch(call, kernel, {to_dim3(grid), to_dim3(block), dynamic_shared_bytes, stream}, arguments, Cooperative);
}

/// The attributes that are passed over here only tune speed, or allow an overlap that need not happen.
void require_supported(Call& call, const cudaLaunchAttribute& attribute) {
  constexpr int kLaunchCompletionEvent = 12;  // Added in CUDA 12.3.
  const auto& cluster = attribute.val.clusterDim;
  if (attribute.id == cudaLaunchAttributeClusterDimension && Dim3{cluster.x, cluster.y, cluster.z}.volume() > 1) {
    call.fail_unsupported(findings::UnsupportedUse::What::feature, "thread block clusters");
  }
  if (attribute.id == cudaLaunchAttributeProgrammaticEvent ||
      static_cast<int>(attribute.id) == kLaunchCompletionEvent) {
    call.fail_unsupported(findings::UnsupportedUse::What::feature, "events that a launch records");
  }
}

void launch_with_attributes(Call& call, const cudaLaunchConfig_t* config, const void* kernel,
                            const std::byte* const* arguments) {
  const cudaLaunchConfig_t& wanted = call.deref(config, "config");
  if (wanted.numAttrs != 0) call.deref(wanted.attrs, "config->attrs");
  bool cooperative = false;
  for (const cudaLaunchAttribute& attribute : std::span(wanted.attrs, wanted.numAttrs)) {
    require_supported(call, attribute);
    if (attribute.id == cudaLaunchAttributeCooperative) cooperative = attribute.val.cooperative != 0;
  }
  launch(call, kernel, {to_dim3(wanted.gridDim), to_dim3(wanted.blockDim), wanted.dynamicSmemBytes, wanted.stream},
         arguments, cooperative);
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
  admit(call, device, shape);
  shape.parameters = pack_parameters(call, info(*shape.function->kernel), arguments);
  return shape;
}

EntryPoints launch_entry_points() {
  return {
      plain_entry("__cudaPushCallConfiguration", push_configuration),
      plain_entry("__cudaPopCallConfiguration", pop_configuration),
      plain_entry("__cudaGetKernel", get_kernel),
      plain_entry("cudaGetKernel", get_kernel),
      entry<"cudaLaunchKernel", launch_kernel<false>>(),
      entry<"cudaLaunchKernel", launch_kernel<false>>().named("__cudaLaunchKernel"),
      entry<"cudaLaunchCooperativeKernel", launch_kernel<true>>(),
      entry<"cudaLaunchKernelEx", launch_with_attributes>().named("cudaLaunchKernelExC"),
  };
}

}  // namespace warpsan::runtime
