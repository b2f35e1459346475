// Only the parameters of kernels and copies differ from the runtime's.
#include "driver/api/conversions.h"
#include "runtime/graphs/actions.h"
#include "runtime/kernels/loading.h"

namespace warpsan::driver {
namespace {

/// CUDA_KERNEL_NODE_PARAMS starts as the runtime's does.
struct KernelNode {
  cudaKernelNodeParams common;
  void* kernel;  ///< If there is no function.
  CUcontext context;
};

/// A function runs where its module is, and a library's kernel in the context that is named, or else in the current
/// one.
int device_for(Call& call, const KernelNode& node) {
  const void* context =
      node.common.func != nullptr ? as_pointer(context_of_kernel(call, node.common.func)) : node.context;
  return context != nullptr ? find_context(call, context).device : runtime::this_thread().device;
}

void use_converted(Call& call, const KernelNode* given, const auto& use) {
  cudaKernelNodeParams converted = call.deref(given, "nodeParams").common;
  if (converted.func == nullptr) converted.func = given->kernel;
  const runtime::OnDevice on_device(call, device_for(call, *given));
  KernelArguments arguments(call, converted.func, converted.kernelParams, converted.extra);
  converted.extra = nullptr;
  converted.kernelParams = arguments.pointers();
  use(converted);
}

void use_converted(Call& call, const CUDA_MEMCPY3D* given, const auto& use) {
  use(runtime_copy(call, call.deref(given, "copyParams")));
}

template <CallName Twin, typename Parameters, typename... Leading>
void with_parameters(Call& call, Leading... leading, const Parameters* parameters) {
  use_converted(call, parameters, [&](const auto& converted) { forward<Twin>(call, leading..., &converted); });
}

/// The runtime's function may write to the parameters of other kinds of node.
template <CallName Twin, typename... Leading>
void with_any_parameters(Call& call, Leading... leading, runtime::AnyNodeParameters* parameters) {
  runtime::AnyNodeParameters copy{.type = call.deref(parameters, "nodeParams").type, .kernel = {}};
  if (copy.type == cudaGraphNodeTypeKernel) {
    use_converted(call, reinterpret_cast<const KernelNode*>(&parameters->kernel), [&](const auto& converted) {
      copy.kernel = converted;
      forward<Twin>(call, leading..., &copy);
    });
  } else if (copy.type == cudaGraphNodeTypeMemcpy) {
    const void* given = &parameters->copy.parameters;
    copy.copy = {{}, runtime_copy(call, *static_cast<const CUDA_MEMCPY3D*>(given))};
    forward<Twin>(call, leading..., &copy);
  } else {
    forward<Twin>(call, leading..., parameters);
  }
}

void get_kernel_parameters(Call& call, CUgraphNode node, KernelNode* parameters) {
  forward<"cudaGraphKernelNodeGetParams">(call, node, &call.deref(parameters, "nodeParams").common);
  parameters->kernel = nullptr;
  parameters->context = nullptr;
}

void create_condition(Call& call, uint64_t* handle, CUgraph graph, CUcontext context, unsigned default_value,
                      unsigned flags) {
  const runtime::OnDevice on_device(call, find_context(call, context).device);
  forward<"cudaGraphConditionalHandleCreate">(call, handle, graph, default_value, flags);
}

void instantiate_with_log(Call& call, CUgraphExec* executable, CUgraph graph) {
  forward<"cudaGraphInstantiateWithFlags">(call, executable, graph, 0);
}

using Node = CUgraphNode;
using Nodes = const CUgraphNode*;

}  // namespace

EntryPoints graph_entry_points() {
  return {
      own<with_parameters<"cudaGraphAddKernelNode", KernelNode, Node*, CUgraph, Nodes, size_t>>(
          "cuGraphAddKernelNode_v2"),
      own<with_parameters<"cudaGraphKernelNodeSetParams", KernelNode, Node>>("cuGraphKernelNodeSetParams_v2"),
      own<with_parameters<"cudaGraphExecKernelNodeSetParams", KernelNode, CUgraphExec, Node>>(
          "cuGraphExecKernelNodeSetParams_v2"),
      own<get_kernel_parameters>("cuGraphKernelNodeGetParams_v2"),
      own<with_parameters<"cudaGraphAddMemcpyNode", CUDA_MEMCPY3D, Node*, CUgraph, Nodes, size_t>>(
          "cuGraphAddMemcpyNode"),
      own<with_parameters<"cudaGraphMemcpyNodeSetParams", CUDA_MEMCPY3D, Node>>("cuGraphMemcpyNodeSetParams"),
      own<with_parameters<"cudaGraphExecMemcpyNodeSetParams", CUDA_MEMCPY3D, CUgraphExec, Node>>(
          "cuGraphExecMemcpyNodeSetParams"),
      own<with_any_parameters<"cudaGraphAddNode", Node*, CUgraph, Nodes, size_t>>("cuGraphAddNode"),
      own<with_any_parameters<"cudaGraphAddNode_v2", Node*, CUgraph, Nodes, const void*, size_t>>("cuGraphAddNode_v2"),
      own<with_any_parameters<"cudaGraphNodeSetParams", Node>>("cuGraphNodeSetParams"),
      own<with_any_parameters<"cudaGraphExecNodeSetParams", CUgraphExec, Node>>("cuGraphExecNodeSetParams"),
      own<create_condition>("cuGraphConditionalHandleCreate"),
      own<instantiate_with_log>("cuGraphInstantiate").in_all_forms(),
      twin("cuGraphExecUpdate_v2", "cudaGraphExecUpdate"),
      twin("cuGraphCreate"),
      twin("cuGraphDestroy"),
      twin("cuGraphClone"),
      twin("cuGraphNodeFindInClone"),
      twin("cuGraphDestroyNode"),
      twin("cuGraphDebugDotPrint"),
      twin("cuGraphNodeGetType"),
      twin("cuGraphGetNodes"),
      twin("cuGraphGetRootNodes"),
      twin("cuGraphGetEdges"),
      twin("cuGraphGetEdges_v2"),
      twin("cuGraphAddDependencies"),
      twin("cuGraphAddDependencies_v2"),
      twin("cuGraphRemoveDependencies"),
      twin("cuGraphRemoveDependencies_v2"),
      twin("cuGraphNodeGetDependencies"),
      twin("cuGraphNodeGetDependencies_v2"),
      twin("cuGraphNodeGetDependentNodes"),
      twin("cuGraphNodeGetDependentNodes_v2"),
      twin("cuGraphInstantiateWithFlags"),
      twin("cuGraphInstantiateWithParams"),
      twin("cuGraphExecGetFlags"),
      twin("cuGraphExecDestroy"),
      twin("cuGraphLaunch"),
      twin("cuGraphUpload"),
      twin("cuGraphNodeGetEnabled"),
      twin("cuGraphNodeSetEnabled"),
      twin("cuGraphAddMemsetNode"),
      twin("cuGraphAddHostNode"),
      twin("cuGraphAddChildGraphNode"),
      twin("cuGraphAddEmptyNode"),
      twin("cuGraphAddEventRecordNode"),
      twin("cuGraphAddEventWaitNode"),
      twin("cuGraphAddMemAllocNode"),
      twin("cuGraphAddMemFreeNode"),
      twin("cuGraphMemsetNodeGetParams"),
      twin("cuGraphMemsetNodeSetParams"),
      twin("cuGraphHostNodeGetParams"),
      twin("cuGraphHostNodeSetParams"),
      twin("cuGraphExecMemsetNodeSetParams"),
      twin("cuGraphExecHostNodeSetParams"),
      twin("cuGraphExecChildGraphNodeSetParams"),
      twin("cuGraphChildGraphNodeGetGraph"),
      twin("cuGraphEventRecordNodeGetEvent"),
      twin("cuGraphEventRecordNodeSetEvent"),
      twin("cuGraphEventWaitNodeGetEvent"),
      twin("cuGraphEventWaitNodeSetEvent"),
      twin("cuGraphExecEventRecordNodeSetEvent"),
      twin("cuGraphExecEventWaitNodeSetEvent"),
      twin("cuGraphMemAllocNodeGetParams"),
      twin("cuGraphMemFreeNodeGetParams"),
      twin("cuGraphKernelNodeGetAttribute"),
      twin("cuGraphKernelNodeSetAttribute"),
      twin("cuGraphKernelNodeCopyAttributes"),
      twin("cuUserObjectCreate"),
      twin("cuUserObjectRetain"),
      twin("cuUserObjectRelease"),
      twin("cuGraphRetainUserObject"),
      twin("cuGraphReleaseUserObject"),
      twin("cuDeviceGetGraphMemAttribute"),
      twin("cuDeviceSetGraphMemAttribute"),
      twin("cuDeviceGraphMemTrim"),
  };
}

}  // namespace warpsan::driver
