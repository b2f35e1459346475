// Graphs as a whole: their shape, and their executables. An edge's data can only let a node start sooner, which need
// not happen, so every edge is a full dependency.
#include <fstream>

#include "runtime/api/entry.h"
#include "runtime/graphs/capture.h"
#include "runtime/graphs/dot.h"
#include "runtime/graphs/launch.h"

namespace warpsan::runtime {
namespace {

using findings::BadGraphCall;
using Problem = BadGraphCall::Problem;

constexpr auto kLossyQuery = static_cast<cudaError_t>(402);  // Added in CUDA 12.3.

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
  if (graph.is_inner) fail_for_graph(call, cudaErrorInvalidValue, Problem::owned_graph);
  destroy_graph(call, graph);
}

void cudaGraphClone(Call& call, cudaGraph_t* copy, cudaGraph_t handle) {
  cudaGraph_t& result = call.deref(copy, "pGraphClone");
  const Graph& graph = find_graph(call, handle);
  require_copyable(call, graph);
  result = as_pointer<cudaGraph_t>(clone(call, graph, Handles::given)->handle);
}

void cudaGraphNodeFindInClone(Call& call, cudaGraphNode_t* node, cudaGraphNode_t original, cudaGraph_t graph) {
  const Node& wanted = find_node(call, original);
  const auto& nodes = find_graph(call, graph).nodes;
  const auto found = std::ranges::find(nodes, wanted.handle, &Node::original);
  if (found == nodes.end()) fail_for_graph(call, cudaErrorInvalidValue, Problem::foreign_node, &wanted);
  call.deref(node, "pNode") = handle_of(found->get());
}

void require_no_memory_nodes(Call& call, const Graph& graph) {
  if (graph.has_memory_nodes()) fail_for_graph(call, cudaErrorNotSupported, Problem::memory_is_fixed);
}

void cudaGraphDestroyNode(Call& call, cudaGraphNode_t handle) {
  Node& node = find_node(call, handle);
  require_no_memory_nodes(call, *node.graph);
  destroy_node(call, node);
}

void cudaGraphDebugDotPrint(Call& call, cudaGraph_t graph, const char* path) {
  const std::string text = to_dot(find_graph(call, graph));
  if (std::ofstream(&call.deref(path, "path")) << text << std::flush) return;
  call.fail(cudaErrorOperatingSystem,
            findings::FailedCall{.problem = findings::FailedCall::Problem::not_found, .argument = path});
}

EdgeData data_of(const Node& from, const Node& to) {
  const auto found = to.edge_data.find(&from);
  return found != to.edge_data.end() ? found->second : 0;
}

void cudaGraphNodeGetType(Call& call, cudaGraphNode_t node, cudaGraphNodeType* type) {
  call.deref(type, "pType") = find_node(call, node).action.type();
}

template <bool Adds>
void change_dependencies(Call& call, cudaGraph_t handle, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                         const EdgeData* data, size_t count) {
  const Graph& graph = find_graph(call, handle);
  if (!Adds) require_no_memory_nodes(call, graph);
  for (size_t i = 0; i < count; ++i) {
    const std::array ends = {(&call.deref(from, "from"))[i], (&call.deref(to, "to"))[i]};
    const std::vector<Node*> nodes = find_nodes(call, graph, ends.data(), ends.size());
    std::vector<Node*>& dependencies = nodes[1]->dependencies;
    if ((std::ranges::count(dependencies, nodes[0]) != 0) == Adds) {
      fail_for_graph(call, cudaErrorInvalidValue, Adds ? Problem::duplicate_dependency : Problem::missing_dependency,
                     nodes[0]);
    }
    if (Adds) {
      set_edge_data(call, *nodes[0], *nodes[1], data != nullptr ? &data[i] : nullptr);
      dependencies.push_back(nodes[0]);
    } else {
      nodes[1]->edge_data.erase(nodes[0]);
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
void list(Call& call, const std::vector<Node*>& nodes, cudaGraphNode_t* handles, size_t* count) {
  size_t& room = call.deref(count, "the count");
  for (size_t i = 0; handles != nullptr && i < room; ++i) handles[i] = i < nodes.size() ? handle_of(nodes[i]) : nullptr;
  room = handles != nullptr ? std::min(room, nodes.size()) : nodes.size();
}

/// Lists either end of each edge, or both.
void list_edges(Call& call, const std::vector<Node*>& sources, const std::vector<Node*>& targets, cudaGraphNode_t* from,
                cudaGraphNode_t* to, EdgeData* data, size_t* count) {
  size_t room = call.deref(count, "the count");
  for (size_t i = 0; (from != nullptr || to != nullptr) && i < room; ++i) {
    const EdgeData found = i < sources.size() ? data_of(*sources[i], *targets[i]) : 0;
    if (data == nullptr && found != 0) fail_for_graph(call, kLossyQuery, Problem::lossy_query, sources[i]);
    if (data != nullptr) data[i] = found;
  }
  list(call, sources, from, to != nullptr ? &room : count);
  if (to != nullptr) list(call, targets, to, count);
}

std::vector<Node*> nodes_where(const Graph& graph, const auto& is_wanted) {
  std::vector<Node*> nodes;
  for (const auto& node : graph.nodes) {
    if (is_wanted(*node)) nodes.push_back(node.get());
  }
  return nodes;
}

void cudaGraphGetNodes(Call& call, cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  list(call, nodes_where(find_graph(call, graph), [](const Node&) { return true; }), nodes, count);
}

void cudaGraphGetRootNodes(Call& call, cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  const auto is_root = [](const Node& node) { return node.dependencies.empty(); };
  list(call, nodes_where(find_graph(call, graph), is_root), nodes, count);
}

void cudaGraphNodeGetDependencies(Call& call, cudaGraphNode_t handle, cudaGraphNode_t* nodes, EdgeData* data,
                                  size_t* count) {
  Node& node = find_node(call, handle);
  list_edges(call, node.dependencies, std::vector(node.dependencies.size(), &node), nodes, nullptr, data, count);
}

void cudaGraphNodeGetDependentNodes(Call& call, cudaGraphNode_t handle, cudaGraphNode_t* nodes, EdgeData* data,
                                    size_t* count) {
  Node& node = find_node(call, handle);
  const auto depends = [&](const Node& other) { return std::ranges::count(other.dependencies, &node) != 0; };
  const std::vector<Node*> targets = nodes_where(*node.graph, depends);
  list_edges(call, std::vector(targets.size(), &node), targets, nullptr, nodes, data, count);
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
  list_edges(call, sources, targets, from, to, data, count);
}

void edges_without_data(Call& call, cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to, size_t* count) {
  cudaGraphGetEdges(call, graph, from, to, nullptr, count);
}

void cudaGraphInstantiateWithParams(Call& call, cudaGraphExec_t* executable, cudaGraph_t graph,
                                    cudaGraphInstantiateParams* parameters) {
  cudaGraphInstantiateParams& wanted = call.deref(parameters, "instantiateParams");
  cudaGraphExec_t& result = call.deref(executable, "pGraphExec");
  if ((wanted.flags & cudaGraphInstantiateFlagUpload) != 0) call.stream(wanted.uploadStream);
  result = as_pointer<cudaGraphExec_t>(instantiate(call, find_graph(call, graph), wanted).handle);
}

void cudaGraphInstantiate(Call& call, cudaGraphExec_t* executable, cudaGraph_t graph, uint64_t flags) {
  call.require((flags & cudaGraphInstantiateFlagUpload) == 0, "flags", static_cast<int64_t>(flags));
  cudaGraphInstantiateParams parameters{.flags = flags};
  cudaGraphInstantiateWithParams(call, executable, graph, &parameters);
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
  result = {cudaGraphExecUpdateError};
  result = update(*find_executable(call, executable).plan->graph, find_graph(call, graph));
  if (result.result != cudaGraphExecUpdateSuccess) Call::fail_as_reported(cudaErrorGraphExecUpdateFailure);
}

void cudaGraphLaunch(Call& call, cudaGraphExec_t handle, cudaStream_t stream_handle) {
  Executable& executable = find_executable(call, handle);
  const auto stream = call.stream(stream_handle);
  require_not_capturing(call, *stream);
  launch(call, executable, *stream);
}

void cudaGraphUpload(Call& call, cudaGraphExec_t executable, cudaStream_t stream) {
  Plan& plan = *find_executable(call, executable).plan;
  call.stream(stream);
  plan.is_uploaded = true;
}

Node& find_switchable(Call& call, cudaGraphExec_t executable, cudaGraphNode_t handle) {
  Node& node = find_node(call, find_executable(call, executable), handle);
  if (node.action.type() > cudaGraphNodeTypeMemset)
    fail_for_graph(call, cudaErrorInvalidValue, Problem::wrong_node_type, &node);
  return node;
}

void cudaGraphNodeSetEnabled(Call& call, cudaGraphExec_t executable, cudaGraphNode_t node, unsigned is_enabled) {
  find_switchable(call, executable, node).is_enabled = is_enabled != 0;
}

void cudaGraphNodeGetEnabled(Call& call, cudaGraphExec_t executable, cudaGraphNode_t node, unsigned* is_enabled) {
  call.deref(is_enabled, "isEnabled") = find_switchable(call, executable, node).is_enabled ? 1 : 0;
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
      WARPSAN_ENTRY(cudaGraphDebugDotPrint),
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
