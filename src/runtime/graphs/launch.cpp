#include "runtime/graphs/launch.h"

#include "runtime/schedule/schedule.h"

namespace warpsan::runtime {
namespace {

using Problem = findings::BadGraphCall::Problem;
using LaunchPointer = std::shared_ptr<GraphLaunch>;
using StreamPointer = std::shared_ptr<Stream>;

void claim_memory(Call& call, const Executable& executable) {
  const bool frees_itself = (executable.flags & cudaGraphInstantiateFlagAutoFreeOnLaunch) != 0;
  for (const Step& step : executable.plan->layout.steps) {
    const Action& action = step.node->action;
    if (!action.memory || action.type() != cudaGraphNodeTypeMemAlloc) continue;
    if (action.memory->in_use && !frees_itself) {
      fail_for_graph(call, cudaErrorInvalidValue, Problem::memory_not_freed, step.node);
    }
    action.memory->set_in_use(true);
    action.memory->allocation->defined.reset(action.memory->allocation->size());
  }
}

/// Also those of a loop's body are assigned only once for a launch (observed).
void assign_defaults(const Graph& graph) {
  for (const auto& node : graph.nodes) {
    for (const auto& inner : node->action.inner) assign_defaults(*inner);
  }
  for (const auto& condition : graph.conditions) {
    if (condition->default_value) condition->value = *condition->default_value;
  }
}

void queue_steps(JobList jobs, const LaunchPointer& launch, const Layout& layout, const StreamPointer& own);

/// A loop decides again after each round of its body.
Decision decision_for(const LaunchPointer& launch, const Step& step, const StreamPointer& stream) {
  return {[launch, &step, stream](Call& call, std::vector<Job>& sequel) {
    const Action& action = step.node->action;
    Condition& condition = *action.condition;
    if (condition.value == Condition::kUnset) {
      call.report(cudaSuccess, findings::BadGraphCall{.problem = Problem::condition_unset});
      return;
    }
    const bool is_switch = condition.type == Condition::Type::switch_case;
    const uint64_t chosen = is_switch ? condition.value.load() : static_cast<int64_t>(condition.value == 0);
    if (chosen >= step.bodies.size()) return;
    JobList jobs(sequel);
    queue_steps(jobs, launch, step.bodies[chosen], stream);
    if (condition.type == Condition::Type::while_loop)
      jobs.add(stream, decision_for(launch, step, stream), action.caller);
  }};
}

void queue_steps(JobList jobs, const LaunchPointer& launch, const Layout& layout, const StreamPointer& own) {
  const auto stream_of = [&](const Step& step) -> const StreamPointer& {
    return step.chain == 0 && layout.chains.front()->device == own->device ? own : layout.chains[step.chain];
  };
  const std::shared_ptr<Event> started = jobs.mark(own);
  std::vector<std::shared_ptr<Event>> done, leaves;
  for (const Step& step : layout.steps) {
    const StreamPointer& stream = stream_of(step);
    if (step.is_root && stream != own) jobs.await(stream, started);
    for (const size_t earlier : step.waits) jobs.await(stream, done[earlier]);
    const Action& action = step.node->action;
    if (action.condition) jobs.add(stream, decision_for(launch, step, stream), action.caller);
    if (action.work && step.node->is_enabled) {
      Job& job = jobs.add(stream, *action.work, action.caller);
      job.graph = launch;
      job.graph_launch = launch->caller;
      job.has_rivals = launch->plan->has_branches || launch->plan->is_for_device;
    }
    const bool ends_branch = step.is_leaf && stream != own;
    done.push_back(step.is_awaited || ends_branch ? jobs.mark(stream) : nullptr);
    if (ends_branch) leaves.push_back(done.back());
  }
  for (const auto& leaf : leaves) jobs.await(own, leaf);
}

void require_loaded_kernels(Call& call, const Layout& layout) {
  for (const Step& step : layout.steps) {
    for (const Layout& body : step.bodies) require_loaded_kernels(call, body);
    const Action& action = step.node->action;
    const auto* kernel = action.work && step.node->is_enabled ? std::get_if<KernelLaunch>(&*action.work) : nullptr;
    if (kernel == nullptr || kernel->function->binary != nullptr) continue;
    call.fail(cudaErrorInvalidResourceHandle,
              findings::BadLifecycle{.problem = findings::BadLifecycle::Problem::destroyed_handle, .noun = "kernel"});
  }
}

}  // namespace

void queue_graph(JobList jobs, const LaunchPointer& launch, const StreamPointer& stream) {
  const Plan& plan = *launch->plan;
  if (plan.graph->has_conditional_nodes()) {
    jobs.add(stream, Decision{[launch](Call&, std::vector<Job>&) { assign_defaults(*launch->plan->graph); }});
  }
  queue_steps(jobs, launch, plan.layout, stream);
  jobs.add(stream, Decision{[launch, stream](Call&, std::vector<Job>& sequel) {
             JobList after(sequel);
             for (const auto& event : launch->forgotten) after.await(stream, event);
             for (const auto& next : std::exchange(launch->tail, {})) queue_graph(after, next, stream);
           }});
}

void launch(Call& call, Executable& executable, Stream& stream) {
  require_loaded_kernels(call, executable.plan->layout);
  claim_memory(call, executable);
  executable.plan->is_uploaded = true;
  const StreamPointer own = stream.shared_from_this();
  std::vector<Job> queued;
  queued.reserve(executable.plan->layout.steps.size() + 4);
  JobList jobs(queued);
  // The launches of one executable never overlap.
  jobs.await(own, executable.plan->finished);
  queue_graph(jobs, std::make_shared<GraphLaunch>(executable, call.caller()), own);
  jobs.add(own, EventRecord{executable.plan->finished});
  for (Job& job : queued) call.runtime().schedule->submit(call, std::move(job));
}

}  // namespace warpsan::runtime
