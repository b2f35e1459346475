#include "runtime/graphs/graph.h"

#include <algorithm>
#include <array>
#include <set>

#include "runtime/graphs/capture.h"
#include "runtime/memory/allocations.h"
#include "runtime/schedule/schedule.h"

namespace warpsan::runtime {
namespace {

using Problem = findings::BadGraphCall::Problem;

struct TypeOf {
  cudaGraphNodeType operator()(const KernelLaunch&) const { return cudaGraphNodeTypeKernel; }
  cudaGraphNodeType operator()(const LibraryWork&) const { return cudaGraphNodeTypeKernel; }
  cudaGraphNodeType operator()(const Copy&) const { return cudaGraphNodeTypeMemcpy; }
  cudaGraphNodeType operator()(const Fill&) const { return cudaGraphNodeTypeMemset; }
  cudaGraphNodeType operator()(const HostFunction&) const { return cudaGraphNodeTypeHost; }
  cudaGraphNodeType operator()(const StreamAllocation&) const { return cudaGraphNodeTypeMemAlloc; }
  cudaGraphNodeType operator()(const StreamFree&) const { return cudaGraphNodeTypeMemFree; }
  cudaGraphNodeType operator()(const EventRecord&) const { return cudaGraphNodeTypeEventRecord; }
  cudaGraphNodeType operator()(const EventWait&) const { return cudaGraphNodeTypeWaitEvent; }
  cudaGraphNodeType operator()(const Decision&) const { return Condition::kNodeType; }
};

/// The tables remember what was destroyed, but not what it held.
void empty_out(Call& call, Node& node) {
  for (const auto& inner : node.action.inner) destroy_graph(call, *inner);
  if (node.action.condition) node.action.condition->lent_bodies.clear();
  node.action = {};
  call.runtime().graphs->nodes.destroy(node, call.origin());
}

bool holds(const Action& action, const Graph& graph) {
  return std::ranges::any_of(action.inner, [&](const auto& inner) {
    return inner.get() == &graph ||
           std::ranges::any_of(inner->nodes, [&](const auto& node) { return holds(node->action, graph); });
  });
}

}  // namespace

GraphMemory::~GraphMemory() {
  Runtime& runtime = Runtime::instance();
  runtime.graphs->memory.erase(allocation->object.id);
  if (!in_use) runtime.schedule->release_soon(runtime, allocation, {.call = "cudaGraphDestroy"});
  set_in_use(false);
}

void GraphMemory::set_in_use(bool is_in_use) {
  if (std::exchange(in_use, is_in_use) == is_in_use || !allocation->live) return;
  Reserve& reserve = Runtime::instance().devices[allocation->object.device]->graph_memory;
  if (is_in_use) {
    reserve.take(allocation->size());
  } else {
    reserve.used -= allocation->size();
  }
}

cudaGraphNodeType Action::type() const {
  if (work) return std::visit(TypeOf{}, *work);
  if (condition) return Condition::kNodeType;
  return inner.empty() ? cudaGraphNodeTypeEmpty : cudaGraphNodeTypeGraph;
}

const Node* Graph::find_node(bool (*matches)(const Action&)) const {
  for (const auto& node : nodes) {
    if (matches(node->action)) return node.get();
    for (const auto& inner : node->action.inner) {
      if (const Node* found = inner->find_node(matches)) return found;
    }
  }
  return nullptr;
}

bool Graph::has_memory_nodes() const {
  return find_node([](const Action& action) { return action.memory != nullptr; }) != nullptr;
}

bool Graph::has_conditional_nodes() const {
  return find_node([](const Action& action) { return action.condition != nullptr; }) != nullptr;
}

bool Graphs::take_back(const memory::Allocation& allocation) {
  const auto found = memory.find(allocation.object.id);
  if (found == memory.end()) return false;
  found->second.lock()->set_in_use(false);
  return true;
}

void Graphs::destroy_all(int device, const findings::Origin& origin) {
  std::erase_if(captures, [&](const auto& capture) { return capture->graph->device == device; });
  executables.destroy_all(device, origin);
  graphs.destroy_all(device, origin);
  nodes.destroy_all(device, origin);
}

void Graphs::release_idle_memory(Runtime& runtime) {
  for (const auto& [id, kept] : memory) {
    if (const auto idle = kept.lock(); !idle->in_use) release(runtime, *idle->allocation, {});
  }
}

void fail_for_graph(Call& call, cudaError_t error, Problem problem, const Node* node) {
  findings::BadGraphCall evidence{.problem = problem};
  if (node != nullptr) evidence.related = node->action.caller.origin();
  call.runtime().graphs->failure = call.report(error, std::move(evidence));
  Call::fail_as_reported(error);
}

void require_handle(Call& call, const void* handle, const char* argument) {
  call.device();
  const Graphs& all = *call.runtime().graphs;
  const uint64_t number = address_of(handle);
  const bool was_issued =
      all.graphs.was_issued(number) || all.nodes.was_issued(number) || all.executables.was_issued(number);
  if (!was_issued && all.failure != 0) call.fail_because(all.failure, cudaErrorInvalidValue);
  call.deref(static_cast<const char*>(handle), argument);
}

Graph& find_graph(Call& call, cudaGraph_t handle) {
  require_handle(call, handle, "graph");
  return *call.find(call.runtime().graphs->graphs, handle);
}

Node& find_node(Call& call, cudaGraphNode_t handle) {
  require_handle(call, handle, "node");
  return *call.find(call.runtime().graphs->nodes, handle);
}

Node& find_node(Call& call, cudaGraphNode_t handle, cudaGraphNodeType type) {
  Node& node = find_node(call, handle);
  if (node.action.type() != type) fail_for_graph(call, cudaErrorInvalidValue, Problem::wrong_node_type, &node);
  if (node.action.work && std::holds_alternative<LibraryWork>(*node.action.work)) {
    call.fail_unsupported(findings::UnsupportedUse::What::feature, "the parameters of a library's kernel node");
  }
  return node;
}

std::vector<Node*> find_nodes(Call& call, const Graph& graph, const cudaGraphNode_t* handles, size_t count) {
  if (count != 0) call.deref(handles, "pDependencies");
  std::vector<Node*> nodes;
  std::set<const Node*> seen;
  for (size_t i = 0; i < count; ++i) {
    Node& node = find_node(call, handles[i]);
    if (node.graph != &graph) fail_for_graph(call, cudaErrorInvalidValue, Problem::foreign_node, &node);
    if (!seen.insert(&node).second) fail_for_graph(call, cudaErrorInvalidValue, Problem::duplicate_dependency, &node);
    nodes.push_back(&node);
  }
  return nodes;
}

void set_edge_data(Call& call, const Node& from, Node& to, const EdgeData* data) {
  if (data == nullptr || *data == 0) return;
  // The bytes are the two ports and the type: programmatic, at launch completion, or both.
  constexpr std::array<EdgeData, 4> kBetweenKernels{0x1'00'01, 0x1'00'02, 0x1'00'00, 0x0'00'02};
  const bool joins_kernels =
      from.action.type() == cudaGraphNodeTypeKernel && to.action.type() == cudaGraphNodeTypeKernel;
  if (!joins_kernels || std::ranges::count(kBetweenKernels, *data) == 0) {
    fail_for_graph(call, cudaErrorInvalidValue, Problem::bad_edge, &from);
  }
  to.edge_data[&from] = *data;
}

Action action_for(Call& call, Work work, int device) {
  Action action{.caller = call.caller(), .device = device};
  auto& memory = call.runtime().graphs->memory;
  if (const auto* born = std::get_if<StreamAllocation>(&work)) {
    action.memory = std::make_shared<GraphMemory>(born->allocation);
    memory[born->allocation->object.id] = action.memory;
  } else if (const auto* free = std::get_if<StreamFree>(&work)) {
    const auto found = memory.find(free->allocation->object.id);
    if (found == memory.end()) {
      call.fail(cudaErrorInvalidValue, findings::BadGraphCall{.problem = Problem::not_graph_memory,
                                                              .related = free->allocation->object.allocated});
    }
    action.memory = found->second.lock();
  }
  action.work = std::move(work);
  return action;
}

std::shared_ptr<Graph> create_graph(Call& call) {
  return call.runtime().graphs->graphs.create(call.device().ordinal(), call.origin());
}

Node& add_node(Call& call, Graph& graph, std::vector<Node*> dependencies, Action action) {
  if (action.condition && std::ranges::count(graph.conditions, action.condition) == 0 && !graph.is_body) {
    fail_for_graph(call, cudaErrorInvalidValue, Problem::foreign_condition);
  }
  if (holds(action, graph)) {
    action.inner.front()->is_inner = false;
    fail_for_graph(call, cudaErrorInvalidValue, Problem::cycle);
  }
  const auto frees_it = [&](const auto& other) {
    return other->action.memory == action.memory && other->action.type() == cudaGraphNodeTypeMemFree;
  };
  if (action.type() == cudaGraphNodeTypeMemFree && std::ranges::any_of(graph.nodes, frees_it)) {
    fail_for_graph(call, cudaErrorInvalidValue, Problem::freed_twice);
  }
  Node& node = *graph.nodes.emplace_back(call.runtime().graphs->nodes.create(graph.device, call.origin()));
  node.graph = &graph;
  node.action = std::move(action);
  node.dependencies = std::move(dependencies);
  return node;
}

void destroy_node(Call& call, Node& node) {
  Graph& graph = *node.graph;
  empty_out(call, node);
  for (const auto& other : graph.nodes) {
    std::erase(other->dependencies, &node);
    other->edge_data.erase(&node);
  }
  for (const auto& capture : call.runtime().graphs->captures) capture->forget(node);
  std::erase_if(graph.nodes, [&](const auto& other) { return other.get() == &node; });
}

void destroy_graph(Call& call, Graph& graph) {
  for (const auto& node : std::exchange(graph.nodes, {})) empty_out(call, *node);
  graph.user_objects.clear();
  call.runtime().graphs->graphs.destroy(graph, call.origin());
}

void require_copyable(Call& call, const Graph& graph) {
  if (graph.has_memory_nodes()) fail_for_graph(call, cudaErrorNotSupported, Problem::has_memory_nodes);
  if (graph.has_conditional_nodes() || !graph.conditions.empty())
    fail_for_graph(call, cudaErrorNotSupported, Problem::has_conditional_nodes);
}

std::shared_ptr<Graph> clone(Call& call, const Graph& graph, Handles handles) {
  const std::shared_ptr<Graph> copy = handles == Handles::given ? create_graph(call) : std::make_shared<Graph>();
  std::unordered_map<const Node*, Node*> copies;
  for (const auto& node : graph.nodes) {
    Node& added =
        handles == Handles::given ? add_node(call, *copy, {}, {}) : *copy->nodes.emplace_back(std::make_shared<Node>());
    added.action = node->action;
    added.original = node->handle;
    added.attributes = node->attributes;
    for (auto& inner : added.action.inner) {
      inner = clone(call, *inner, handles);
      inner->is_inner = true;
    }
    copies[node.get()] = &added;
  }
  for (const auto& node : graph.nodes) {
    for (const Node* dependency : node->dependencies) copies[node.get()]->dependencies.push_back(copies[dependency]);
    for (const auto& [dependency, data] : node->edge_data) copies[node.get()]->edge_data[copies[dependency]] = data;
  }
  copy->user_objects = graph.user_objects;
  if (handles == Handles::none) copy->conditions = graph.conditions;
  return copy;
}

}  // namespace warpsan::runtime
