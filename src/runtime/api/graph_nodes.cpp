// Adding a node, and reading or changing what it does, in a graph or in an executable.
#include "runtime/api/checked_work.h"
#include "runtime/api/entry.h"
#include "runtime/graphs/actions.h"
#include "runtime/graphs/executable.h"
#include "runtime/kernels/clusters.h"
#include "runtime/kernels/launch_rules.h"
#include "runtime/memory/regions.h"

namespace warpsan::runtime {
namespace {

using Problem = findings::BadGraphCall::Problem;

void replace_action(Call& call, Node& node, Action action) {
  if (action.type() != node.action.type()) fail_for_graph(call, cudaErrorInvalidValue, Problem::wrong_node_type, &node);
  if (action.memory || action.condition) fail_for_graph(call, cudaErrorNotSupported, Problem::wrong_node_type, &node);
  if (const auto* old = work_as<KernelLaunch>(node.action)) {
    // Its attributes stay.
    auto& launch = std::get<KernelLaunch>(*action.work);
    launch.cooperative = old->cooperative;
    if (launch.cluster == Dim3{}) launch.cluster = old->cluster;
    admit(call, call.device_at(action.device), launch);
  }
  if (action.inner.empty()) {
    node.action = std::move(action);
    return;
  }
  const cudaGraphExecUpdateResult result = update(*node.action.inner.front(), *action.inner.front()).result;
  destroy_graph(call, *action.inner.front());
  if (result != cudaGraphExecUpdateSuccess) fail_for_graph(call, cudaErrorInvalidValue, Problem::update_refused, &node);
}

/// CUDA Runtime API, cudaGraphExecMemcpyNodeSetParams.
bool is_fixed_copy(const Action& action) {
  const auto* copy = work_as<Copy>(action);
  return copy != nullptr && (copy->extent.empty() || copy->extent.height > 1 || copy->extent.depth > 1);
}

/// The three calls that take the parameters of one kind of node.
template <auto MakeAction>
struct Calls;

template <typename... Parameters, Action (*MakeAction)(Call&, Parameters...)>
struct Calls<MakeAction> {
  static void add(Call& call, cudaGraphNode_t* node, cudaGraph_t handle, const cudaGraphNode_t* dependencies,
                  size_t count, Parameters... parameters) {
    cudaGraphNode_t& result = call.deref(node, "pGraphNode");
    Graph& graph = find_graph(call, handle);
    const std::vector<Node*> after = find_nodes(call, graph, dependencies, count);
    result = as_pointer<cudaGraphNode_t>(add_node(call, graph, after, MakeAction(call, parameters...)).handle);
  }

  static void set(Call& call, cudaGraphNode_t node, Parameters... parameters) {
    replace_action(call, find_node(call, node), MakeAction(call, parameters...));
  }

  static void set_in_executable(Call& call, cudaGraphExec_t executable, cudaGraphNode_t node,
                                Parameters... parameters) {
    Node& own = find_node(call, find_executable(call, executable), node);
    Action action = MakeAction(call, parameters...);
    if (judge_change(own.action, action) != cudaGraphExecUpdateSuccess || is_fixed_copy(own.action) ||
        is_fixed_copy(action))
      fail_for_graph(call, cudaErrorInvalidValue, Problem::copy_changed, &own);
    replace_action(call, own, std::move(action));
  }
};

void cudaGraphAddNode(Call& call, cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* dependencies,
                      const EdgeData* data, size_t count, AnyNodeParameters* parameters) {
  Calls<any_action>::add(call, node, graph, dependencies, count, parameters);
  Node& added = find_node(call, *node);
  for (size_t i = 0; data != nullptr && i < count; ++i) set_edge_data(call, *added.dependencies[i], added, &data[i]);
}

template <typename T>
T& work_of(Node& node) {
  return std::get<T>(*node.action.work);
}

void cudaGraphKernelNodeGetParams(Call& call, cudaGraphNode_t handle, cudaKernelNodeParams* parameters) {
  Node& node = find_node(call, handle, cudaGraphNodeTypeKernel);
  auto& launch = work_of<KernelLaunch>(node);
  node.argument_pointers.clear();
  for (const auto& parameter : info(*launch.function->kernel).parameters) {
    node.argument_pointers.push_back(&launch.parameters[parameter.offset]);
  }
  const auto& functions = call.device_at(node.action.device).functions;
  const auto stub = std::ranges::find_if(functions, [&](const auto& entry) { return entry.second == launch.function; });
  const Dim3 grid = grid_as_given(launch);
  call.deref(parameters, "pNodeParams") = {.func = stub != functions.end() ? const_cast<void*>(stub->first) : nullptr,
                                           .gridDim = {grid.x, grid.y, grid.z},
                                           .blockDim = {launch.block.x, launch.block.y, launch.block.z},
                                           .sharedMemBytes = static_cast<unsigned>(launch.dynamic_shared_bytes),
                                           .kernelParams = node.argument_pointers.data()};
}

cudaPitchedPtr pitched(const Region& region, const Extent& extent) {
  const uint64_t pitch = region.pitch != 0 ? region.pitch : extent.width;
  return {as_pointer(region.address), pitch, extent.width,
          region.slice_pitch != 0 ? region.slice_pitch / pitch : extent.height};
}

void cudaGraphMemcpyNodeGetParams(Call& call, cudaGraphNode_t node, cudaMemcpy3DParms* parameters) {
  const auto& copy = work_of<Copy>(find_node(call, node, cudaGraphNodeTypeMemcpy));
  const auto& [to, from, extent] = copy;
  call.deref(parameters, "pNodeParams") = {.srcPtr = pitched(from, extent),
                                           .dstPtr = pitched(to, extent),
                                           .extent = {extent.width, extent.height, extent.depth},
                                           .kind = direction_of(copy)};
  name_arrays(call, copy, *parameters);
}

void cudaGraphMemsetNodeGetParams(Call& call, cudaGraphNode_t node, cudaMemsetParams* parameters) {
  const auto& fill = work_of<Fill>(find_node(call, node, cudaGraphNodeTypeMemset));
  call.deref(parameters, "pNodeParams") = {as_pointer(fill.to.address),
                                           fill.to.pitch,
                                           fill.value,
                                           fill.element_bytes,
                                           fill.extent.width / fill.element_bytes,
                                           fill.extent.height};
}

void cudaGraphHostNodeGetParams(Call& call, cudaGraphNode_t node, cudaHostNodeParams* parameters) {
  call.deref(parameters, "pNodeParams") =
      work_of<HostFunction>(find_node(call, node, cudaGraphNodeTypeHost)).parameters;
}

void cudaGraphChildGraphNodeGetGraph(Call& call, cudaGraphNode_t node, cudaGraph_t* graph) {
  call.deref(graph, "pGraph") =
      as_pointer<cudaGraph_t>(find_node(call, node, cudaGraphNodeTypeGraph).action.inner.front()->handle);
}

template <typename T, cudaGraphNodeType Type>
void get_event(Call& call, cudaGraphNode_t node, cudaEvent_t* event) {
  call.deref(event, "event_out") = as_pointer<cudaEvent_t>(work_of<T>(find_node(call, node, Type)).event->handle);
}

void cudaGraphMemAllocNodeGetParams(Call& call, cudaGraphNode_t node, cudaMemAllocNodeParams* parameters) {
  const memory::Allocation& allocation = *find_node(call, node, cudaGraphNodeTypeMemAlloc).action.memory->allocation;
  call.deref(parameters, "params_out") = {
      .poolProps = {.allocType = cudaMemAllocationTypePinned,
                    .location = {cudaMemLocationTypeDevice, allocation.object.device}},
      .bytesize = allocation.size(),
      .dptr = as_pointer(allocation.address)};
}

void cudaGraphMemFreeNodeGetParams(Call& call, cudaGraphNode_t node, void** pointer) {
  call.deref(pointer, "dptr_out") =
      as_pointer(find_node(call, node, cudaGraphNodeTypeMemFree).action.memory->allocation->address);
}

}  // namespace

EntryPoints graph_node_entry_points() {
  return {
      entry<"cudaGraphAddKernelNode", Calls<kernel_action>::add>(),
      entry<"cudaGraphKernelNodeSetParams", Calls<kernel_action>::set>(),
      entry<"cudaGraphExecKernelNodeSetParams", Calls<kernel_action>::set_in_executable>(),
      entry<"cudaGraphAddMemcpyNode", Calls<copy_action>::add>(),
      entry<"cudaGraphMemcpyNodeSetParams", Calls<copy_action>::set>(),
      entry<"cudaGraphExecMemcpyNodeSetParams", Calls<copy_action>::set_in_executable>(),
      entry<"cudaGraphAddMemcpyNode1D", Calls<linear_copy_action>::add>(),
      entry<"cudaGraphMemcpyNodeSetParams1D", Calls<linear_copy_action>::set>(),
      entry<"cudaGraphExecMemcpyNodeSetParams1D", Calls<linear_copy_action>::set_in_executable>(),
      entry<"cudaGraphAddMemcpyNodeToSymbol", Calls<copy_to_symbol_action>::add>(),
      entry<"cudaGraphMemcpyNodeSetParamsToSymbol", Calls<copy_to_symbol_action>::set>(),
      entry<"cudaGraphExecMemcpyNodeSetParamsToSymbol", Calls<copy_to_symbol_action>::set_in_executable>(),
      entry<"cudaGraphAddMemcpyNodeFromSymbol", Calls<copy_from_symbol_action>::add>(),
      entry<"cudaGraphMemcpyNodeSetParamsFromSymbol", Calls<copy_from_symbol_action>::set>(),
      entry<"cudaGraphExecMemcpyNodeSetParamsFromSymbol", Calls<copy_from_symbol_action>::set_in_executable>(),
      entry<"cudaGraphAddMemsetNode", Calls<fill_action>::add>(),
      entry<"cudaGraphMemsetNodeSetParams", Calls<fill_action>::set>(),
      entry<"cudaGraphExecMemsetNodeSetParams", Calls<fill_action>::set_in_executable>(),
      entry<"cudaGraphAddHostNode", Calls<host_action>::add>(),
      entry<"cudaGraphHostNodeSetParams", Calls<host_action>::set>(),
      entry<"cudaGraphExecHostNodeSetParams", Calls<host_action>::set_in_executable>(),
      entry<"cudaGraphAddEventRecordNode", Calls<record_action>::add>(),
      entry<"cudaGraphEventRecordNodeSetEvent", Calls<record_action>::set>(),
      entry<"cudaGraphExecEventRecordNodeSetEvent", Calls<record_action>::set_in_executable>(),
      entry<"cudaGraphAddEventWaitNode", Calls<wait_action>::add>(),
      entry<"cudaGraphEventWaitNodeSetEvent", Calls<wait_action>::set>(),
      entry<"cudaGraphExecEventWaitNodeSetEvent", Calls<wait_action>::set_in_executable>(),
      entry<"cudaGraphAddChildGraphNode", Calls<child_action>::add>(),
      entry<"cudaGraphExecChildGraphNodeSetParams", Calls<child_action>::set_in_executable>(),
      entry<"cudaGraphAddEmptyNode", Calls<empty_action>::add>(),
      entry<"cudaGraphAddMemAllocNode", Calls<allocation_action>::add>(),
      entry<"cudaGraphAddMemFreeNode", Calls<free_action>::add>(),
      entry<"cudaGraphNodeSetParams", Calls<any_action>::set>(),
      entry<"cudaGraphExecNodeSetParams", Calls<any_action>::set_in_executable>(),
      entry<"cudaGraphAddNode", Calls<any_action>::add>().before(kCuda13),
      WARPSAN_ENTRY(cudaGraphAddNode).since(kCuda13),
      WARPSAN_ENTRY(cudaGraphAddNode).named("cudaGraphAddNode_v2"),
      WARPSAN_ENTRY(cudaGraphKernelNodeGetParams),
      WARPSAN_ENTRY(cudaGraphMemcpyNodeGetParams),
      WARPSAN_ENTRY(cudaGraphMemsetNodeGetParams),
      WARPSAN_ENTRY(cudaGraphHostNodeGetParams),
      WARPSAN_ENTRY(cudaGraphChildGraphNodeGetGraph),
      entry<"cudaGraphEventRecordNodeGetEvent", get_event<EventRecord, cudaGraphNodeTypeEventRecord>>(),
      entry<"cudaGraphEventWaitNodeGetEvent", get_event<EventWait, cudaGraphNodeTypeWaitEvent>>(),
      WARPSAN_ENTRY(cudaGraphMemAllocNodeGetParams),
      WARPSAN_ENTRY(cudaGraphMemFreeNodeGetParams),
  };
}

}  // namespace warpsan::runtime
