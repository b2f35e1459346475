// What each executable graph holds.
#pragma once

#include <memory>
#include <vector>

#include "gpu/work.h"
#include "replay/obstacle.h"

namespace warpsan::gpu {

struct Graph {
  Graph() = default;
  ~Graph();
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  std::vector<Work> steps;  ///< In an order that its edges allow.
  replay::Obstructed obstruction;
  CUgraph copy = nullptr;  ///< If launches are captured: it holds the parameters of `steps`.
};

Hooks graph_hooks();
/// For the calls that change one node.
Hook graph_change_hook();

std::shared_ptr<const Graph> graph_for(CUgraphExec handle);

}  // namespace warpsan::gpu
