// An instantiated graph. Its nodes are laid out in chains, each of which runs in a stream, with events between them.
// So nodes race, wait and are parked just as other work is.
#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "runtime/graphs/graph.h"

namespace warpsan::runtime {

struct Step {
  const Node* node = nullptr;
  size_t chain = 0;
  std::vector<size_t> waits;    ///< For steps of other chains.
  std::shared_ptr<Event> done;  ///< If another chain, or the end of the launch, waits for it.
  bool is_root = false, is_leaf = true;
};

struct Plan {
  std::shared_ptr<Graph> graph;
  std::unordered_map<uint64_t, Node*> by_original;
  std::vector<Step> steps;
  std::vector<std::shared_ptr<Stream>> chains;
  std::shared_ptr<Event> started = std::make_shared<Event>(), finished = std::make_shared<Event>();
};

Executable& find_executable(Call& call, cudaGraphExec_t handle);
/// The executable's copy of a node of the graph that it was made from.
Node& find_node(Call& call, Executable& executable, cudaGraphNode_t handle);

Executable& instantiate(Call& call, const Graph& graph, uint64_t flags);
void launch(Call& call, Executable& executable, Stream& stream);

/// Gives the nodes of `own` the actions of those in `graph`, if the two have the same shape.
cudaGraphExecUpdateResultInfo update(Graph& own, const Graph& graph);

}  // namespace warpsan::runtime
