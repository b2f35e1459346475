#include "runtime/graphs/actions.h"

#include "runtime/allocations.h"
#include "runtime/api/checked_work.h"
#include "runtime/regions.h"

namespace warpsan::runtime {
namespace {

using findings::UnsupportedUse;

Action on_current_device(Call& call, Work work) { return action_for(call, std::move(work), call.device().ordinal()); }

}  // namespace

Action empty_action(Call& call) { return {.caller = call.caller(), .device = call.device().ordinal()}; }

Action kernel_action(Call& call, const cudaKernelNodeParams* parameters) {
  const cudaKernelNodeParams& wanted = call.deref(parameters, "pNodeParams");
  if (wanted.extra != nullptr) call.fail_unsupported(UnsupportedUse::What::feature, "kernel arguments in `extra`");
  const KernelLaunch shape{.grid = {wanted.gridDim.x, wanted.gridDim.y, wanted.gridDim.z},
                           .block = {wanted.blockDim.x, wanted.blockDim.y, wanted.blockDim.z},
                           .dynamic_shared_bytes = wanted.sharedMemBytes};
  return on_current_device(
      call, checked_launch(call, wanted.func, shape, reinterpret_cast<std::byte**>(wanted.kernelParams)));
}

Action copy_action(Call& call, const cudaMemcpy3DParms* parameters) {
  return on_current_device(call, checked_copy(call, call.deref(parameters, "pCopyParams")));
}

Action linear_copy_action(Call& call, void* to, void* from, size_t bytes, cudaMemcpyKind kind) {
  const cudaMemcpy3DParms parameters{.srcPtr = {from}, .dstPtr = {to}, .extent = {bytes, 1, 1}, .kind = kind};
  return copy_action(call, &parameters);
}

Action copy_to_symbol_action(Call& call, const void* symbol, void* from, size_t bytes, size_t offset,
                             cudaMemcpyKind kind) {
  return linear_copy_action(call, symbol_address(call, symbol, offset), from, bytes, kind);
}

Action copy_from_symbol_action(Call& call, void* to, const void* symbol, size_t bytes, size_t offset,
                               cudaMemcpyKind kind) {
  return linear_copy_action(call, to, symbol_address(call, symbol, offset), bytes, kind);
}

Action fill_action(Call& call, const cudaMemsetParams* parameters) {
  const cudaMemsetParams& wanted = call.deref(parameters, "pMemsetParams");
  const unsigned size = wanted.elementSize;
  call.require(size == 1 || size == 2 || size == 4, "elementSize", size);
  call.require_at_most(UINT64_MAX / size, "width", wanted.width);
  const Extent extent{wanted.width * size, wanted.height};
  call.require(!extent.empty(), wanted.width == 0 ? "width" : "height", 0);
  if (wanted.height > 1) call.require(wanted.pitch >= extent.width, "pitch", static_cast<int64_t>(wanted.pitch));
  const Region region = check_device_region(call, {.address = address_of(wanted.dst), .pitch = wanted.pitch}, extent);
  return on_current_device(call, Fill{region, extent, wanted.value, size});
}

Action host_action(Call& call, const cudaHostNodeParams* parameters) {
  const cudaHostNodeParams& wanted = call.deref(parameters, "pNodeParams");
  return on_current_device(call, checked_host_function(call, wanted.fn, wanted.userData));
}

Action child_action(Call& call, cudaGraph_t graph) {
  const Graph& original = find_graph(call, graph);
  if (original.has_memory_nodes()) {
    fail_for_graph(call, cudaErrorNotSupported, findings::BadGraphCall::Problem::has_memory_nodes);
  }
  Action action = empty_action(call);
  action.child = clone(call, original, Handles::given);
  return action;
}

Action record_action(Call& call, cudaEvent_t event) { return on_current_device(call, EventRecord{call.event(event)}); }
Action wait_action(Call& call, cudaEvent_t event) { return on_current_device(call, EventWait{call.event(event)}); }

Action allocation_action(Call& call, cudaMemAllocNodeParams* parameters) {
  cudaMemAllocNodeParams& wanted = call.deref(parameters, "nodeParams");
  call.require(wanted.bytesize != 0, "bytesize", 0);
  Device& device = call.device_at(wanted.poolProps.location.id);
  const auto allocation = allocate(call, device, findings::ObjectKind::device, wanted.bytesize);
  wanted.dptr = as_pointer(allocation->address);
  return on_current_device(call, StreamAllocation{allocation});
}

Action free_action(Call& call, void* pointer) {
  return on_current_device(call, StreamFree{find_to_free(call, pointer, {findings::ObjectKind::device})});
}

Action any_action(Call& call, AnyNodeParameters* parameters) {
  AnyNodeParameters& wanted = call.deref(parameters, "nodeParams");
  switch (wanted.type) {
    case cudaGraphNodeTypeKernel:
      return kernel_action(call, &wanted.kernel);
    case cudaGraphNodeTypeMemcpy:
      return copy_action(call, &wanted.copy.parameters);
    case cudaGraphNodeTypeMemset:
      return fill_action(call, &wanted.fill);
    case cudaGraphNodeTypeHost:
      return host_action(call, &wanted.host);
    case cudaGraphNodeTypeGraph:
      return child_action(call, wanted.graph);
    case cudaGraphNodeTypeEmpty:
      return empty_action(call);
    case cudaGraphNodeTypeWaitEvent:
      return wait_action(call, wanted.event);
    case cudaGraphNodeTypeEventRecord:
      return record_action(call, wanted.event);
    case cudaGraphNodeTypeMemAlloc:
      return allocation_action(call, &wanted.allocation);
    case cudaGraphNodeTypeMemFree:
      return free_action(call, wanted.freed);
    default:
      call.fail_unsupported(UnsupportedUse::What::feature, "conditional and semaphore nodes");
  }
}

}  // namespace warpsan::runtime
