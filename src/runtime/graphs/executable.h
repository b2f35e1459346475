// An instantiated graph. Its nodes are laid out in chains, each of which runs in a stream, with events between them.
// So nodes race, wait and are parked just as other work is.
#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "runtime/graphs/graph.h"

namespace warpsan::runtime {

struct Layout;

struct Step {
  const Node* node = nullptr;
  size_t chain = 0;
  std::vector<size_t> waits;  ///< For steps of other chains.
  bool is_awaited = false;    ///< By another chain.
  bool is_root = false, is_leaf = true;
  std::vector<Layout> bodies;  ///< Of a conditional node.
};

/// A graph, with its child graphs.
struct Layout {
  std::vector<Step> steps;
  std::vector<std::shared_ptr<Stream>> chains;
};

struct Plan {
  std::shared_ptr<Graph> graph;
  std::unordered_map<uint64_t, Node*> by_original;
  Layout layout;
  bool has_branches = false, is_for_device = false, is_uploaded = false;
  std::shared_ptr<Event> finished = std::make_shared<Event>();
};

Executable& find_executable(Call& call, cudaGraphExec_t handle);
/// The executable's copy of a node of the graph that it was made from.
Node& find_node(Call& call, Executable& executable, cudaGraphNode_t handle);

/// Sets the outcome in `parameters`, also when it fails the call.
Executable& instantiate(Call& call, Graph& graph, cudaGraphInstantiateParams& parameters);
/// Whether an executable's node may take other work of its type. CUDA Runtime API, cudaGraphExecUpdate.
cudaGraphExecUpdateResult judge_change(const Action& before, const Action& after);

/// Null for a node of another type.
template <typename T>
const T* work_as(const Action& action) {
  return action.work ? std::get_if<T>(&*action.work) : nullptr;
}

/// Gives the nodes of `own` the actions of those in `graph`, if the two have the same shape.
cudaGraphExecUpdateResultInfo update(Graph& own, const Graph& graph);

}  // namespace warpsan::runtime
