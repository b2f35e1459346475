// Graphs as a whole: their shape, and their executables. An edge's data can only let a node start sooner, which need
// not happen, so every edge is a full dependency.
#include <cstring>

#include "runtime/api/entry.h"
#include "runtime/graphs/capture.h"
#include "runtime/graphs/executable.h"

namespace warpsan::runtime {
namespace {

using findings::BadGraphCall;
using Problem = BadGraphCall::Problem;
using EdgeData = uint64_t;  ///< As large as cudaGraphEdgeData, and 0 for an ordinary edge.

cudaGraphNode_t handle_of(const Node* node) { return as_pointer<cudaGraphNode_t>(node->handle); }

void cudaGraphCreate(Call& call, cudaGraph_t* graph, unsigned flags) {
  cudaGraph_t& result = call.deref(graph, "pGraph");
  call.require(flags == 0, "flags", flags);
  result = as_pointer<cudaGraph_t>(create_graph(call)->handle);
}

void cudaGraphDestroy(Call& call, cudaGraph_t handle) {
  Graph& graph = find_graph(call, handle);
  for (const auto& capture : call.runtime().graphs->captures) {
    if (capture->graph.get() != &graph) continue;
    call.fail(cudaErrorIllegalState, BadGraphCall{.problem = Problem::graph_in_capture, .capture = capture->begun});
  }
  destroy_graph(call, graph);
}

void cudaGraphClone(Call& call, cudaGraph_t* copy, cudaGraph_t handle) {
  cudaGraph_t& result = call.deref(copy, "pGraphClone");
  const Graph& graph = find_graph(call, handle);
  if (graph.has_memory_nodes()) fail_for_graph(call, cudaErrorNotSupported, Problem::has_memory_nodes);
  result = as_pointer<cudaGraph_t>(clone(call, graph, Handles::given)->handle);
}

void cudaGraphNodeFindInClone(Call& call, cudaGraphNode_t* node, cudaGraphNode_t original, cudaGraph_t graph) {
  const Node& wanted = find_node(call, original);
  const auto& nodes = find_graph(call, graph).nodes;
  const auto found = std::ranges::find(nodes, wanted.handle, &Node::original);
  if (found == nodes.end()) fail_for_graph(call, cudaErrorInvalidValue, Problem::foreign_node, &wanted);
  call.deref(node, "pNode") = handle_of(found->get());
}

void cudaGraphDestroyNode(Call& call, cudaGraphNode_t node) { destroy_node(call, find_node(call, node)); }

void cudaGraphNodeGetType(Call& call, cudaGraphNode_t node, cudaGraphNodeType* type) {
  call.deref(type, "pType") = find_node(call, node).action.type();
}

template <bool Adds>
void change_dependencies(Call& call, cudaGraph_t handle, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                         const EdgeData* /*data*/, size_t count) {
  const Graph& graph = find_graph(call, handle);
  for (size_t i = 0; i < count; ++i) {
    const std::array ends = {(&call.deref(from, "from"))[i], (&call.deref(to, "to"))[i]};
    const std::vector<Node*> nodes = find_nodes(call, graph, ends.data(), ends.size());
    std::vector<Node*>& dependencies = nodes[1]->dependencies;
    if ((std::ranges::count(dependencies, nodes[0]) != 0) == Adds) {
      fail_for_graph(call, cudaErrorInvalidValue, Adds ? Problem::duplicate_dependency : Problem::missing_dependency,
                     nodes[0]);
    }
    if (Adds) {
      dependencies.push_back(nodes[0]);
    } else {
      std::erase(dependencies, nodes[0]);
    }
  }
}

template <bool Adds>
void change_without_edge_data(Call& call, cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                              size_t count) {
  change_dependencies<Adds>(call, graph, from, to, nullptr, count);
}

/// With no array, gives only the count. An array that is too long is filled up with nulls.
void list(Call& call, const std::vector<Node*>& nodes, cudaGraphNode_t* handles, EdgeData* data, size_t* count) {
  size_t& room = call.deref(count, "the count");
  if (handles == nullptr) {
    room = nodes.size();
    return;
  }
  for (size_t i = 0; i < room; ++i) handles[i] = i < nodes.size() ? handle_of(nodes[i]) : nullptr;
  if (data != nullptr) std::memset(data, 0, room * sizeof *data);
  room = std::min(room, nodes.size());
}

std::vector<Node*> nodes_where(const Graph& graph, const auto& is_wanted) {
  std::vector<Node*> nodes;
  for (const auto& node : graph.nodes) {
    if (is_wanted(*node)) nodes.push_back(node.get());
  }
  return nodes;
}

void cudaGraphGetNodes(Call& call, cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  list(call, nodes_where(find_graph(call, graph), [](const Node&) { return true; }), nodes, nullptr, count);
}

void cudaGraphGetRootNodes(Call& call, cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  const auto is_root = [](const Node& node) { return node.dependencies.empty(); };
  list(call, nodes_where(find_graph(call, graph), is_root), nodes, nullptr, count);
}

void cudaGraphNodeGetDependencies(Call& call, cudaGraphNode_t node, cudaGraphNode_t* nodes, EdgeData* data,
                                  size_t* count) {
  list(call, find_node(call, node).dependencies, nodes, data, count);
}

void cudaGraphNodeGetDependentNodes(Call& call, cudaGraphNode_t handle, cudaGraphNode_t* nodes, EdgeData* data,
                                    size_t* count) {
  const Node& node = find_node(call, handle);
  const auto depends = [&](const Node& other) { return std::ranges::count(other.dependencies, &node) != 0; };
  list(call, nodes_where(*node.graph, depends), nodes, data, count);
}

template <auto Query>
void neighbours_without_edge_data(Call& call, cudaGraphNode_t node, cudaGraphNode_t* nodes, size_t* count) {
  Query(call, node, nodes, nullptr, count);
}

void cudaGraphGetEdges(Call& call, cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to, EdgeData* data,
                       size_t* count) {
  std::vector<Node*> sources, targets;
  for (const auto& node : find_graph(call, graph).nodes) {
    sources.insert(sources.end(), node->dependencies.begin(), node->dependencies.end());
    targets.resize(sources.size(), node.get());
  }
  size_t room = call.deref(count, "numEdges");
  list(call, sources, from, data, &room);
  list(call, targets, to, data, count);
}

void edges_without_data(Call& call, cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to, size_t* count) {
  cudaGraphGetEdges(call, graph, from, to, nullptr, count);
}

void cudaGraphInstantiate(Call& call, cudaGraphExec_t* executable, cudaGraph_t graph, uint64_t flags) {
  cudaGraphExec_t& result = call.deref(executable, "pGraphExec");
  result = as_pointer<cudaGraphExec_t>(instantiate(call, find_graph(call, graph), flags).handle);
}

void cudaGraphInstantiateWithParams(Call& call, cudaGraphExec_t* executable, cudaGraph_t graph,
                                    cudaGraphInstantiateParams* parameters) {
  cudaGraphInstantiateParams& wanted = call.deref(parameters, "instantiateParams");
  wanted.errNode_out = nullptr;
  wanted.result_out = cudaGraphInstantiateError;
  cudaGraphInstantiate(call, executable, graph, wanted.flags);
  wanted.result_out = cudaGraphInstantiateSuccess;
}

void cudaGraphExecGetFlags(Call& call, cudaGraphExec_t executable, uint64_t* flags) {
  call.deref(flags, "flags") = find_executable(call, executable).flags & ~uint64_t{cudaGraphInstantiateFlagUpload};
}

void cudaGraphExecDestroy(Call& call, cudaGraphExec_t handle) {
  Executable& executable = find_executable(call, handle);
  executable.plan.reset();
  call.runtime().graphs->executables.destroy(executable, call.origin());
}

/// Programs try an update and instantiate anew if it is refused, so that is no finding.
void cudaGraphExecUpdate(Call& call, cudaGraphExec_t executable, cudaGraph_t graph,
                         cudaGraphExecUpdateResultInfo* info) {
  cudaGraphExecUpdateResultInfo& result = call.deref(info, "resultInfo");
  result = update(*find_executable(call, executable).plan->graph, find_graph(call, graph));
  if (result.result != cudaGraphExecUpdateSuccess) Call::fail_as_reported(cudaErrorGraphExecUpdateFailure);
}

void cudaGraphLaunch(Call& call, cudaGraphExec_t handle, cudaStream_t stream_handle) {
  Executable& executable = find_executable(call, handle);
  const auto stream = call.stream(stream_handle);
  require_not_capturing(call, *stream);
  launch(call, executable, *stream);
}

// There is nothing to upload, and graphs keep no memory in reserve.
void cudaGraphUpload(Call& call, cudaGraphExec_t executable, cudaStream_t stream) {
  find_executable(call, executable);
  call.stream(stream);
}
void cudaDeviceGraphMemTrim(Call& call, int device) { call.device_at(device); }

void cudaGraphNodeSetEnabled(Call& call, cudaGraphExec_t executable, cudaGraphNode_t handle, unsigned is_enabled) {
  Node& node = find_node(call, find_executable(call, executable), handle);
  if (node.action.type() > cudaGraphNodeTypeMemset)
    fail_for_graph(call, cudaErrorInvalidValue, Problem::wrong_node_type, &node);
  node.is_enabled = is_enabled != 0;
}

void cudaGraphNodeGetEnabled(Call& call, cudaGraphExec_t executable, cudaGraphNode_t node, unsigned* is_enabled) {
  call.deref(is_enabled, "isEnabled") = find_node(call, find_executable(call, executable), node).is_enabled ? 1 : 0;
}

}  // namespace

EntryPoints graph_entry_points() {
  return {
      WARPSAN_ENTRY(cudaGraphCreate),
      WARPSAN_ENTRY(cudaGraphDestroy),
      WARPSAN_ENTRY(cudaGraphClone),
      WARPSAN_ENTRY(cudaGraphNodeFindInClone),
      WARPSAN_ENTRY(cudaGraphDestroyNode),
      WARPSAN_ENTRY(cudaGraphNodeGetType),
      WARPSAN_ENTRY(cudaGraphGetNodes),
      WARPSAN_ENTRY(cudaGraphGetRootNodes),
      WARPSAN_ENTRY(cudaGraphInstantiate),
      entry<"cudaGraphInstantiateWithFlags", cudaGraphInstantiate>(),
      WARPSAN_ENTRY(cudaGraphInstantiateWithParams),
      WARPSAN_ENTRY(cudaGraphExecGetFlags),
      WARPSAN_ENTRY(cudaGraphExecDestroy),
      WARPSAN_ENTRY(cudaGraphExecUpdate),
      WARPSAN_ENTRY(cudaGraphLaunch),
      WARPSAN_ENTRY(cudaGraphUpload),
      WARPSAN_ENTRY(cudaDeviceGraphMemTrim),
      WARPSAN_ENTRY(cudaGraphNodeSetEnabled),
      WARPSAN_ENTRY(cudaGraphNodeGetEnabled),
      entry<"cudaGraphAddDependencies", change_dependencies<true>>().since(kCuda13),
      entry<"cudaGraphAddDependencies", change_dependencies<true>>().named("cudaGraphAddDependencies_v2"),
      entry<"cudaGraphAddDependencies", change_without_edge_data<true>>().before(kCuda13),
      entry<"cudaGraphRemoveDependencies", change_dependencies<false>>().since(kCuda13),
      entry<"cudaGraphRemoveDependencies", change_dependencies<false>>().named("cudaGraphRemoveDependencies_v2"),
      entry<"cudaGraphRemoveDependencies", change_without_edge_data<false>>().before(kCuda13),
      WARPSAN_ENTRY(cudaGraphGetEdges).since(kCuda13),
      WARPSAN_ENTRY(cudaGraphGetEdges).named("cudaGraphGetEdges_v2"),
      entry<"cudaGraphGetEdges", edges_without_data>().before(kCuda13),
      WARPSAN_ENTRY(cudaGraphNodeGetDependencies).since(kCuda13),
      WARPSAN_ENTRY(cudaGraphNodeGetDependencies).named("cudaGraphNodeGetDependencies_v2"),
      entry<"cudaGraphNodeGetDependencies", neighbours_without_edge_data<cudaGraphNodeGetDependencies>>().before(
          kCuda13),
      WARPSAN_ENTRY(cudaGraphNodeGetDependentNodes).since(kCuda13),
      WARPSAN_ENTRY(cudaGraphNodeGetDependentNodes).named("cudaGraphNodeGetDependentNodes_v2"),
      entry<"cudaGraphNodeGetDependentNodes", neighbours_without_edge_data<cudaGraphNodeGetDependentNodes>>().before(
          kCuda13),
  };
}

}  // namespace warpsan::runtime
