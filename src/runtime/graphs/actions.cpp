#include "runtime/graphs/actions.h"

#include <array>
#include <climits>

#include "runtime/api/checked_work.h"
#include "runtime/memory/allocations.h"
#include "runtime/memory/regions.h"

namespace warpsan::runtime {
namespace {

using findings::UnsupportedUse;
using Problem = findings::BadGraphCall::Problem;

Action on_current_device(Call& call, Work work) { return action_for(call, std::move(work), call.device().ordinal()); }

Action moved_child_action(Call& call, cudaGraph_t handle) {
  Graph& graph = find_graph(call, handle);
  if (std::exchange(graph.is_inner, true)) fail_for_graph(call, cudaErrorInvalidValue, Problem::owned_graph);
  Action action = empty_action(call);
  action.inner = {call.runtime().graphs->graphs.find(graph.handle)};
  return action;
}

Action conditional_action(Call& call, ConditionalParameters& wanted) {
  Action action = empty_action(call);
  action.condition = call.runtime().graphs->conditions.find(wanted.handle);
  if (!action.condition) fail_for_graph(call, cudaErrorInvalidValue, Problem::foreign_condition);
  Condition& condition = *action.condition;
  if (!condition.lent_bodies.empty()) fail_for_graph(call, cudaErrorInvalidValue, Problem::condition_taken);
  constexpr std::array<unsigned, 3> kMostBodies{2, 1, UINT_MAX};  // By type.
  call.require_at_most(kMostBodies.size() - 1, "type", wanted.type);
  call.require(wanted.size != 0, "size", 0);
  call.require_at_most(kMostBodies.at(wanted.type), "size", wanted.size);
  condition.type = static_cast<Condition::Type>(wanted.type);
  while (action.inner.size() < wanted.size) {
    Graph& body = *action.inner.emplace_back(create_graph(call));
    body.is_inner = body.is_body = true;
    condition.lent_bodies.push_back(as_pointer<cudaGraph_t>(body.handle));
  }
  wanted.bodies = condition.lent_bodies.data();
  return action;
}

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
  require_copyable(call, original);
  Action action = empty_action(call);
  action.inner = {clone(call, original, Handles::given)};
  action.inner.front()->is_inner = true;
  return action;
}

Action record_action(Call& call, cudaEvent_t event) { return on_current_device(call, EventRecord{call.event(event)}); }
Action wait_action(Call& call, cudaEvent_t event) { return on_current_device(call, EventWait{call.event(event)}); }

Action allocation_action(Call& call, cudaMemAllocNodeParams* parameters) {
  cudaMemAllocNodeParams& wanted = call.deref(parameters, "nodeParams");
  call.require(wanted.bytesize != 0, "bytesize", 0);
  call.require_at_most(cudaMemHandleTypeNone, "poolProps.handleTypes", wanted.poolProps.handleTypes);
  const cudaMemLocationType where = wanted.poolProps.location.type;
  call.require(where != cudaMemLocationTypeInvalid, "poolProps.location.type", where);
  if (where != cudaMemLocationTypeDevice)
    call.fail_unsupported(UnsupportedUse::What::feature, "allocation nodes for the host's memory");
  Device& device = call.device_at(wanted.poolProps.location.id);
  const auto allocation = allocate(call, device, findings::ObjectKind::device, wanted.bytesize);
  if (wanted.accessDescCount != 0) call.deref(wanted.accessDescs, "accessDescs");
  allocation->pool_access =
      std::make_shared<uint64_t>(changed_access(call, 0, {wanted.accessDescs, wanted.accessDescCount}));
  wanted.dptr = as_pointer(allocation->address);
  return on_current_device(call, StreamAllocation{allocation});
}

Action free_action(Call& call, void* pointer) {
  return on_current_device(call, StreamFree{find_to_free(call, pointer, {findings::ObjectKind::device})});
}

Action any_action(Call& call, AnyNodeParameters* parameters) {
  AnyNodeParameters& wanted = call.deref(parameters, "nodeParams");
  if (wanted.type == Condition::kNodeType) return conditional_action(call, wanted.conditional);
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
      return (wanted.child.is_moved != 0 ? moved_child_action : child_action)(call, wanted.child.graph);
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
      call.require(wanted.type < cudaGraphNodeTypeMemAlloc, "type", wanted.type);
      call.fail_unsupported(UnsupportedUse::What::feature, "semaphore nodes");
  }
}

}  // namespace warpsan::runtime
