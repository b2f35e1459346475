// Graphs, as the program builds them. CUDA Runtime API, "Graph Management".
#pragma once

#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "runtime/work.h"

namespace warpsan::runtime {

struct Capture;
struct Graph;
struct Plan;

/// What an allocation node gives. It has one address in every launch, so it is kept for as long as a node names it.
struct GraphMemory {
  explicit GraphMemory(std::shared_ptr<memory::Allocation> of_node) : allocation(std::move(of_node)) {}
  ~GraphMemory();
  GraphMemory(const GraphMemory&) = delete;
  GraphMemory& operator=(const GraphMemory&) = delete;

  std::shared_ptr<memory::Allocation> allocation;
  bool in_use = false;  ///< A launch has allocated it, and nothing has freed it since.
};

/// What a node does. An empty node has none of these.
struct Action {
  std::optional<Work> work;
  std::shared_ptr<Graph> child;
  std::shared_ptr<GraphMemory> memory;
  Caller caller;
  int device = 0;

  cudaGraphNodeType type() const;
};

struct Node : Resource {
  static constexpr std::string_view kNoun = "graph node";
  static constexpr uint64_t kFirstHandle = 0x40de'0000'0000'0000;

  Graph* graph = nullptr;
  Action action;
  std::vector<Node*> dependencies;
  uint64_t original = 0;  ///< The handle of the node that it was cloned from.
  bool is_enabled = true;
  std::vector<void*> argument_pointers;  ///< Lent to the program by cudaGraphKernelNodeGetParams.
};

struct Graph : Resource {
  static constexpr std::string_view kNoun = "graph";
  static constexpr uint64_t kFirstHandle = 0x64af'0000'0000'0000;

  std::vector<std::shared_ptr<Node>> nodes;  ///< Oldest first.

  bool has_memory_nodes() const;
};

struct Executable : Resource {
  static constexpr std::string_view kNoun = "graph executable";
  static constexpr uint64_t kFirstHandle = 0x3ec0'0000'0000'0000;

  uint64_t flags = 0;
  std::shared_ptr<Plan> plan;
};

/// Every graph of the process, and the captures that are under way.
struct Graphs {
  /// For a free of any memory. If a graph keeps the allocation, it only ceases to be in use, and this gives true.
  bool take_back(const memory::Allocation& allocation);
  void destroy_all(int device, const findings::Origin& origin);
  /// At exit: memory that a graph keeps between launches is no leak.
  void release_idle_memory(Runtime& runtime);

  HandleTable<Graph> graphs;
  HandleTable<Node> nodes;
  HandleTable<Executable> executables;
  std::vector<std::shared_ptr<Capture>> captures;
  std::unordered_map<uint64_t, std::weak_ptr<GraphMemory>> memory;  ///< By the allocation's id.
  uint64_t last_capture_id = 0;
  findings::FindingId failure = 0;  ///< The latest that left the program without a graph or an executable.
};

[[noreturn]] void fail_for_graph(Call& call, cudaError_t error, findings::BadGraphCall::Problem problem,
                                 const Node* node = nullptr);
/// A GPU takes a null handle for a bad value. One that was never set may follow from an earlier failure.
void require_handle(Call& call, const void* handle, const char* argument);

Graph& find_graph(Call& call, cudaGraph_t handle);
Node& find_node(Call& call, cudaGraphNode_t handle);
Node& find_node(Call& call, cudaGraphNode_t handle, cudaGraphNodeType type);
/// Distinct nodes of that graph.
std::vector<Node*> find_nodes(Call& call, const Graph& graph, const cudaGraphNode_t* handles, size_t count);

/// Fails the call for a free of memory that is no graph's.
Action action_for(Call& call, Work work, int device);

std::shared_ptr<Graph> create_graph(Call& call);
Node& add_node(Call& call, Graph& graph, std::vector<Node*> dependencies, Action action);
void destroy_node(Call& call, Node& node);
void destroy_graph(Call& call, Graph& graph);

enum class Handles : bool { none, given };
std::shared_ptr<Graph> clone(Call& call, const Graph& graph, Handles handles);

}  // namespace warpsan::runtime
