#include "runtime/graphs/executable.h"

#include <algorithm>
#include <set>

#include "runtime/schedule/schedule.h"

namespace warpsan::runtime {
namespace {

using Problem = findings::BadGraphCall::Problem;

std::unordered_map<const Node*, size_t> positions_in(const Graph& graph) {
  std::unordered_map<const Node*, size_t> positions;
  for (const auto& node : graph.nodes) positions.emplace(node.get(), positions.size());
  return positions;
}

/// Each node after its dependencies, and otherwise the oldest first.
std::vector<const Node*> in_dependency_order(Call& call, const Graph& graph) {
  const auto positions = positions_in(graph);
  std::vector<std::vector<size_t>> dependents(graph.nodes.size());
  std::vector<size_t> unmet;
  std::set<size_t> ready;
  for (const auto& node : graph.nodes) {
    for (const Node* dependency : node->dependencies) dependents[positions.at(dependency)].push_back(unmet.size());
    if (node->dependencies.empty()) ready.insert(unmet.size());
    unmet.push_back(node->dependencies.size());
  }
  std::vector<const Node*> order;
  while (!ready.empty()) {
    const size_t next = ready.extract(ready.begin()).value();
    order.push_back(graph.nodes[next].get());
    for (const size_t dependent : dependents[next]) {
      if (--unmet[dependent] == 0) ready.insert(dependent);
    }
  }
  const auto stuck = std::ranges::find_if(unmet, [](size_t count) { return count != 0; });
  if (stuck != unmet.end())
    fail_for_graph(call, cudaErrorInvalidValue, Problem::cycle, graph.nodes[stuck - unmet.begin()].get());
  return order;
}

class Planner {
 public:
  Planner(Call& call, Plan& plan) : call_(call), plan_(plan) {}

  /// Gives the graph's steps. Its roots come after `entry`.
  std::vector<size_t> add(const Graph& graph, const std::vector<size_t>& entry) {
    std::unordered_map<const Node*, size_t> steps;
    std::vector<size_t> added;
    for (const Node* node : in_dependency_order(call_, graph)) {
      std::vector<size_t> after = node->dependencies.empty() ? entry : std::vector<size_t>{};
      for (const Node* dependency : node->dependencies) after.push_back(steps.at(dependency));
      if (node->action.child && !node->action.child->nodes.empty()) {
        after = add(*node->action.child, after);
        std::erase_if(after, [&](size_t step) { return !plan_.steps[step].is_leaf; });
      }
      added.push_back(steps[node] = add_step(*node, after));
    }
    return added;
  }

 private:
  size_t add_step(const Node& node, const std::vector<size_t>& after) {
    Step step{.node = &node, .chain = chain_for(node, after), .is_root = after.empty()};
    for (const size_t index : after) {
      Step& earlier = plan_.steps[index];
      earlier.is_leaf = false;
      if (earlier.chain == step.chain) continue;
      if (!earlier.done) earlier.done = std::make_shared<Event>();
      step.waits.push_back(index);
    }
    tails_[step.chain] = plan_.steps.size();
    plan_.steps.push_back(std::move(step));
    return plan_.steps.size() - 1;
  }

  /// A chain may go on only with a node that depends on its last, or it would order what the graph does not.
  size_t chain_for(const Node& node, const std::vector<size_t>& after) {
    for (const size_t index : after) {
      const size_t chain = plan_.steps[index].chain;
      if (tails_[chain] == index && plan_.chains[chain]->device == node.action.device) return chain;
    }
    Stream& stream = *plan_.chains.emplace_back(std::make_shared<Stream>());
    stream.kind = Stream::Kind::graph_branch;
    stream.device = node.action.device;
    tails_.push_back(0);
    return tails_.size() - 1;
  }

  Call& call_;
  Plan& plan_;
  std::vector<size_t> tails_;  ///< The last step of each chain.
};

void claim_memory(Call& call, const Executable& executable) {
  const bool frees_itself = (executable.flags & cudaGraphInstantiateFlagAutoFreeOnLaunch) != 0;
  for (const Step& step : executable.plan->steps) {
    const Action& action = step.node->action;
    if (!action.memory || action.type() != cudaGraphNodeTypeMemAlloc) continue;
    if (std::exchange(action.memory->in_use, true) && !frees_itself) {
      fail_for_graph(call, cudaErrorInvalidValue, Problem::memory_not_freed, step.node);
    }
    action.memory->allocation->defined.reset(action.memory->allocation->size());
  }
}

cudaGraphExecUpdateResultInfo compare(const Graph& own, const Graph& graph) {
  if (own.nodes.size() != graph.nodes.size()) return {cudaGraphExecUpdateErrorTopologyChanged};
  auto positions = positions_in(own);
  positions.merge(positions_in(graph));
  const auto dependencies_of = [&](const Node& node) {
    std::set<size_t> found;
    for (const Node* dependency : node.dependencies) found.insert(positions.at(dependency));
    return found;
  };
  for (size_t i = 0; i < own.nodes.size(); ++i) {
    const Node& before = *own.nodes[i];
    const Node& after = *graph.nodes[i];
    auto* const handle = as_pointer<cudaGraphNode_t>(after.handle);
    if (dependencies_of(before) != dependencies_of(after)) return {cudaGraphExecUpdateErrorTopologyChanged, handle};
    if (before.action.type() != after.action.type()) return {cudaGraphExecUpdateErrorNodeTypeChanged, handle};
    if (!after.action.child) continue;
    const cudaGraphExecUpdateResultInfo inner = compare(*before.action.child, *after.action.child);
    if (inner.result != cudaGraphExecUpdateSuccess) return inner;
  }
  return {cudaGraphExecUpdateSuccess};
}

void copy_actions(Graph& own, const Graph& graph) {
  for (size_t i = 0; i < own.nodes.size(); ++i) {
    const Action& action = graph.nodes[i]->action;
    if (action.child) {
      copy_actions(*own.nodes[i]->action.child, *action.child);
    } else {
      own.nodes[i]->action = action;
    }
  }
}

void index_nodes(Plan& plan, const Graph& graph) {
  for (const auto& node : graph.nodes) {
    plan.by_original[node->original] = node.get();
    if (node->action.child) index_nodes(plan, *node->action.child);
  }
}

}  // namespace

Executable& find_executable(Call& call, cudaGraphExec_t handle) {
  require_handle(call, handle, "graphExec");
  return *call.find(call.runtime().graphs->executables, handle);
}

Node& find_node(Call& call, Executable& executable, cudaGraphNode_t handle) {
  const auto found = executable.plan->by_original.find(address_of(handle));
  if (found != executable.plan->by_original.end()) return *found->second;
  fail_for_graph(call, cudaErrorInvalidValue, Problem::foreign_node, &find_node(call, handle));
}

Executable& instantiate(Call& call, const Graph& graph, uint64_t flags) {
  auto plan = std::make_shared<Plan>();
  plan->graph = clone(call, graph, Handles::none);
  index_nodes(*plan, *plan->graph);
  Planner(call, *plan).add(*plan->graph, {});
  for (Step& step : plan->steps) {
    if (step.is_leaf) step.done = std::make_shared<Event>();
  }
  Executable& executable = *call.runtime().graphs->executables.create(graph.device, call.origin());
  executable.flags = flags;
  executable.plan = std::move(plan);
  return executable;
}

void launch(Call& call, Executable& executable, Stream& stream) {
  // A host node lets go of the lock, and another thread may then destroy the executable.
  const std::shared_ptr<const Plan> kept = executable.plan;
  const Plan& plan = *kept;
  claim_memory(call, executable);
  const std::shared_ptr<Stream> own = stream.shared_from_this();
  const auto stream_of = [&](const Step& step) -> const std::shared_ptr<Stream>& {
    return step.chain == 0 && plan.chains.front()->device == stream.device ? own : plan.chains[step.chain];
  };
  const auto submit_to = [&](const std::shared_ptr<Stream>& target, Work work, Caller caller = {}) {
    call.runtime().schedule->submit(call, {.stream = target,
                                           .work = std::move(work),
                                           .caller = caller,
                                           .graph_launch = call.caller(),
                                           .has_rivals = plan.chains.size() > 1});
  };
  // The launches of one executable never overlap.
  submit_to(own, EventWait{plan.finished});
  submit_to(own, EventRecord{plan.started});
  for (const Step& step : plan.steps) {
    const std::shared_ptr<Stream>& target = stream_of(step);
    if (step.is_root && target != own) submit_to(target, EventWait{plan.started});
    for (const size_t earlier : step.waits) submit_to(target, EventWait{plan.steps[earlier].done});
    const Action& action = step.node->action;
    if (action.work && step.node->is_enabled) submit_to(target, *action.work, action.caller);
    if (step.done) submit_to(target, EventRecord{step.done});
  }
  for (const Step& step : plan.steps) {
    if (step.is_leaf && stream_of(step) != own) submit_to(own, EventWait{step.done});
  }
  submit_to(own, EventRecord{plan.finished});
}

cudaGraphExecUpdateResultInfo update(Graph& own, const Graph& graph) {
  const cudaGraphExecUpdateResultInfo result = compare(own, graph);
  if (result.result == cudaGraphExecUpdateSuccess) copy_actions(own, graph);
  return result;
}

}  // namespace warpsan::runtime
