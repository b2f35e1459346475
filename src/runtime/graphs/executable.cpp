#include "runtime/graphs/executable.h"

#include <algorithm>
#include <set>

#include "runtime/memory/pointers.h"
#include "runtime/memory/regions.h"

namespace warpsan::runtime {
namespace {

using Problem = findings::BadGraphCall::Problem;

std::unordered_map<const Node*, size_t> positions_in(const Graph& graph) {
  std::unordered_map<const Node*, size_t> positions;
  for (const auto& node : graph.nodes) positions.emplace(node.get(), positions.size());
  return positions;
}

/// Each node after its dependencies, and otherwise the oldest first.
std::vector<const Node*> in_dependency_order(Call& call, const Graph& graph, cudaGraphNode_t& on_cycle) {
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
  if (stuck == unmet.end()) return order;
  const Node& node = *graph.nodes[stuck - unmet.begin()];
  on_cycle = as_pointer<cudaGraphNode_t>(node.original);
  fail_for_graph(call, cudaErrorInvalidValue, Problem::cycle, &node);
}

class Planner {
 public:
  Planner(Call& call, Plan& plan, Layout& layout, cudaGraphNode_t& on_cycle)
      : call_(call), plan_(plan), layout_(layout), on_cycle_(on_cycle) {}

  /// Gives the graph's steps. Its roots come after `entry`.
  std::vector<size_t> add(const Graph& graph, const std::vector<size_t>& entry) {
    std::unordered_map<const Node*, size_t> steps;
    std::vector<size_t> added;
    for (const Node* node : in_dependency_order(call_, graph, on_cycle_)) {
      std::vector<size_t> after = node->dependencies.empty() ? entry : std::vector<size_t>{};
      for (const Node* dependency : node->dependencies) after.push_back(steps.at(dependency));
      if (node->action.type() == cudaGraphNodeTypeGraph && !node->action.inner.front()->nodes.empty()) {
        after = add(*node->action.inner.front(), after);
        std::erase_if(after, [&](size_t step) { return !layout_.steps[step].is_leaf; });
      }
      added.push_back(steps[node] = add_step(*node, after));
    }
    return added;
  }

 private:
  size_t add_step(const Node& node, const std::vector<size_t>& after) {
    Step step{.node = &node, .chain = chain_for(node, after), .is_root = after.empty()};
    for (const size_t index : after) {
      Step& earlier = layout_.steps[index];
      earlier.is_leaf = false;
      if (earlier.chain == step.chain) continue;
      earlier.is_awaited = true;
      step.waits.push_back(index);
    }
    if (node.action.condition) {
      for (const auto& body : node.action.inner)
        Planner(call_, plan_, step.bodies.emplace_back(), on_cycle_).add(*body, {});
    }
    tails_[step.chain] = layout_.steps.size();
    layout_.steps.push_back(std::move(step));
    return layout_.steps.size() - 1;
  }

  /// A chain may go on only with a node that depends on its last, or it would order what the graph does not.
  size_t chain_for(const Node& node, const std::vector<size_t>& after) {
    for (const size_t index : after) {
      const size_t chain = layout_.steps[index].chain;
      if (tails_[chain] == index && layout_.chains[chain]->device == node.action.device) return chain;
    }
    Stream& stream = *layout_.chains.emplace_back(std::make_shared<Stream>());
    stream.kind = Stream::Kind::graph_branch;
    stream.device = node.action.device;
    plan_.has_branches |= !tails_.empty();
    tails_.push_back(0);
    return tails_.size() - 1;
  }

  Call& call_;
  Plan& plan_;
  Layout& layout_;
  cudaGraphNode_t& on_cycle_;
  std::vector<size_t> tails_;  ///< The last step of each chain.
};

bool launches_kernels(const Action& action) {
  const auto* launch = work_as<KernelLaunch>(action);
  return launch != nullptr && std::ranges::any_of(launch->function->runtime_calls, [](std::string_view name) {
           return name.starts_with("LaunchDevice");
         });
}

/// CUDA Programming Guide, "Device Graph Requirements".
bool is_unfit_for_device(const Action& action) {
  const cudaGraphNodeType type = action.type();
  if (type == cudaGraphNodeTypeKernel) return launches_kernels(action);
  if (const auto* copy = work_as<Copy>(action)) {
    return !copy->to.allocation || !copy->from.allocation;
  }
  return action.work && type != cudaGraphNodeTypeMemset;
}

bool is_unfit_for_body(const Action& action) { return action.work && action.type() > cudaGraphNodeTypeMemset; }

bool has_unused_condition(const Graph& graph) {
  const auto is_unused = [](const auto& condition) { return condition->lent_bodies.empty(); };
  return std::ranges::any_of(graph.conditions, is_unused) || std::ranges::any_of(graph.nodes, [](const auto& node) {
           return std::ranges::any_of(node->action.inner,
                                      [](const auto& inner) { return has_unused_condition(*inner); });
         });
}

void require_instantiable(Call& call, const Graph& graph, cudaGraphInstantiateParams& parameters) {
  constexpr auto kHandleUnused = static_cast<cudaGraphInstantiateResult>(5);
  const auto refuse = [&](Problem problem, cudaGraphInstantiateResult result, const Node* node = nullptr) {
    parameters.result_out = result;
    if (node != nullptr) parameters.errNode_out = as_pointer<cudaGraphNode_t>(node->handle);
    fail_for_graph(call, cudaErrorInvalidValue, problem, node);
  };
  if (graph.is_body) fail_for_graph(call, cudaErrorNotSupported, Problem::owned_graph);
  const auto earlier = call.runtime().graphs->executables.find(graph.executable);
  if (earlier && !earlier->destroyed && (graph.has_memory_nodes() || graph.has_conditional_nodes())) {
    fail_for_graph(call, cudaErrorNotSupported, Problem::instantiated_twice);
  }
  if (has_unused_condition(graph)) refuse(Problem::condition_unused, kHandleUnused);
  const auto has_unfit_body = [](const Action& action) {
    return action.condition &&
           std::ranges::any_of(action.inner, [](const auto& body) { return body->find_node(is_unfit_for_body); });
  };
  if (const Node* node = graph.find_node(has_unfit_body)) {
    refuse(Problem::not_for_body, cudaGraphInstantiateNodeOperationNotSupported, node);
  }
  if ((parameters.flags & cudaGraphInstantiateFlagDeviceLaunch) == 0) return;
  call.require((parameters.flags & cudaGraphInstantiateFlagAutoFreeOnLaunch) == 0, "flags",
               static_cast<int64_t>(parameters.flags));
  const Node* unfit = graph.find_node(is_unfit_for_device);
  if (unfit != nullptr || graph.nodes.empty()) {
    refuse(Problem::not_for_device, cudaGraphInstantiateNodeOperationNotSupported, unfit);
  }
}

bool keeps_its_kind(const Region& before, const Region& after) {
  const auto device_of = [](const Region& region) {
    return region.allocation && !is_host_memory(region.allocation->object.kind) ? region.allocation->object.device : -1;
  };
  return device_of(before) == device_of(after) && (before.array != 0) == (after.array != 0);
}

bool can_become(const Copy& before, const Copy& after) {
  return direction_of(before) == direction_of(after) && keeps_its_kind(before.to, after.to) &&
         keeps_its_kind(before.from, after.from);
}

bool can_become(const Fill& before, const Fill& after) {
  const auto shape = [](const Fill& fill) { return std::tuple(fill.extent.width, fill.element_bytes, fill.to.pitch); };
  return keeps_its_kind(before.to, after.to) && before.extent.height == after.extent.height &&
         (before.extent.height == 1 || shape(before) == shape(after));
}

template <typename T>
bool changes_too_much(const Action& before, const Action& after) {
  const T *first = work_as<T>(before), *second = work_as<T>(after);
  return first != nullptr && second != nullptr && !can_become(*first, *second);
}

bool is_cooperative(const Action& action) {
  const auto* launch = work_as<KernelLaunch>(action);
  return launch != nullptr && launch->cooperative;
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
    if (const std::set<size_t> expected = dependencies_of(before); expected != dependencies_of(after)) {
      const auto is_new = [&](const Node* dependency) { return !expected.contains(positions.at(dependency)); };
      const auto from = std::ranges::find_if(after.dependencies, is_new);
      const bool is_replaced = expected.size() == after.dependencies.size();
      return {cudaGraphExecUpdateErrorTopologyChanged, handle,
              as_pointer<cudaGraphNode_t>(is_replaced ? (*from)->handle : 0)};
    }
    if (before.action.type() != after.action.type()) return {cudaGraphExecUpdateErrorNodeTypeChanged, handle};
    if (const auto result = judge_change(before.action, after.action); result != cudaGraphExecUpdateSuccess)
      return {result, handle};
    if (is_cooperative(before.action) != is_cooperative(after.action))
      return {cudaGraphExecUpdateErrorAttributesChanged, handle};
    const bool is_other_condition =
        after.action.condition && after.action.condition->type != before.action.condition->type;
    if (is_other_condition || before.action.inner.size() != after.action.inner.size()) {
      return {cudaGraphExecUpdateErrorParametersChanged, handle};
    }
    for (size_t k = 0; k < after.action.inner.size(); ++k) {
      const cudaGraphExecUpdateResultInfo inner = compare(*before.action.inner[k], *after.action.inner[k]);
      if (inner.result != cudaGraphExecUpdateSuccess) return inner;
    }
  }
  return {cudaGraphExecUpdateSuccess};
}

void copy_actions(Graph& own, const Graph& graph) {
  for (size_t i = 0; i < own.nodes.size(); ++i) {
    Action action = graph.nodes[i]->action;
    Action& old = own.nodes[i]->action;
    for (size_t k = 0; k < action.inner.size(); ++k) copy_actions(*old.inner[k], *action.inner[k]);
    action.inner = std::move(old.inner);
    old = std::move(action);
  }
  own.conditions = graph.conditions;
  own.user_objects = graph.user_objects;
}

void index_nodes(Plan& plan, const Graph& graph) {
  for (const auto& node : graph.nodes) {
    plan.by_original[node->original] = node.get();
    for (const auto& inner : node->action.inner) index_nodes(plan, *inner);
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

Executable& instantiate(Call& call, Graph& graph, cudaGraphInstantiateParams& parameters) {
  constexpr uint64_t kAllFlags = 15;
  parameters.errNode_out = nullptr;
  parameters.result_out = cudaGraphInstantiateError;
  call.require_at_most(kAllFlags, "flags", parameters.flags);
  require_instantiable(call, graph, parameters);
  auto plan = std::make_shared<Plan>();
  plan->graph = clone(call, graph, Handles::none);
  plan->is_for_device = (parameters.flags & cudaGraphInstantiateFlagDeviceLaunch) != 0;
  plan->is_uploaded = (parameters.flags & cudaGraphInstantiateFlagUpload) != 0;
  index_nodes(*plan, *plan->graph);
  parameters.result_out = cudaGraphInstantiateInvalidStructure;
  Planner(call, *plan, plan->layout, parameters.errNode_out).add(*plan->graph, {});
  parameters.result_out = cudaGraphInstantiateSuccess;
  Executable& executable = *call.runtime().graphs->executables.create(graph.device, call.origin());
  graph.executable = executable.handle;
  executable.flags = parameters.flags;
  executable.plan = std::move(plan);
  return executable;
}

cudaGraphExecUpdateResult judge_change(const Action& before, const Action& after) {
  if (before.type() == cudaGraphNodeTypeKernel &&
      (before.device != after.device || (launches_kernels(after) && !launches_kernels(before)))) {
    return cudaGraphExecUpdateErrorUnsupportedFunctionChange;
  }
  const bool is_refused = changes_too_much<Copy>(before, after) || changes_too_much<Fill>(before, after);
  return is_refused ? cudaGraphExecUpdateErrorParametersChanged : cudaGraphExecUpdateSuccess;
}

cudaGraphExecUpdateResultInfo update(Graph& own, const Graph& graph) {
  const cudaGraphExecUpdateResultInfo result = compare(own, graph);
  if (result.result == cudaGraphExecUpdateSuccess) copy_actions(own, graph);
  return result;
}

}  // namespace warpsan::runtime
