#include "runtime/schedule/schedule.h"

#include <algorithm>

#include "runtime/graphs/capture.h"
#include "runtime/graphs/graph.h"
#include "runtime/in_kernel/parent_grid.h"
#include "runtime/kernels/launch_choice.h"
#include "runtime/library_accesses.h"
#include "runtime/memory/allocations.h"
#include "runtime/observe/effects.h"
#include "runtime/observe/trace.h"

namespace warpsan::runtime {
namespace {

int ordinal_of(const Device* device) { return device->ordinal(); }
int ordinal_of(const Resource* resource) { return resource->device; }

/// Findings name the call that submitted a job, whichever call comes to do it.
class ActingAs {
 public:
  ActingAs(Call& call, Caller caller) : call_(call), own_(call.act_as(caller)) {}
  ~ActingAs() { call_.act_as(own_); }
  ActingAs(const ActingAs&) = delete;
  ActingAs& operator=(const ActingAs&) = delete;

 private:
  Call& call_;
  Caller own_;
};

void start_kernel(Call& call, Device& device, Job& job) {
  if (!job.is_from_kernel && !job.graph) Runtime::flush_output(device);
  const auto& work = std::get<KernelLaunch>(job.work);
  engine::Launch launch = launch_for_engine(call, work);
  launch.number = ++device.launches;
  launch.traces_all = job.has_rivals || call.runtime().schedule->races.expects_rivals(call, *job.stream);
  launch.traces_all |= call.runtime().options.effects;
  if (call.runtime().options.trace) trace_kernel_start(call, job);
  if (!work.function->runtime_calls.empty()) {
    job.parent = std::make_shared<ParentGrid>(job);
    launch.runtime = job.parent.get();
    if (!ParentGrid::is_parallel(work.function->runtime_calls)) {
      launch.workers = 1;
      launch.traces_all = true;
    }
  }
  call.runtime().schedule->races.kernel_started(call, job);
  job.kernel = std::make_unique<RunningKernel>(call.runtime().channel, launch, device.state);
}

bool run_kernel(Call& call, Device& device, Job& job, engine::Patience patience) {
  RaceCheck& races = call.runtime().schedule->races;
  if (!job.kernel) start_kernel(call, device, job);
  debuggee::Execution& execution = job.kernel->execution;
  if (!execution.advance(patience) && patience != engine::Patience::none && execution->polls_global_memory()) {
    // It can show the host and other kernels that the work before it is done.
    if (!std::exchange(job.kernel->was_parked, true)) races.host_waits_for(job.stream.get());
    if (job.parent) job.parent->hand_over(call, job.sequel, false);
    return false;
  }
  engine::LaunchResult result = execution.finish();
  if (!is_chosen(call.runtime(), info(*std::get<KernelLaunch>(job.work).function->kernel).name) &&
      !result.findings.empty())
    result.findings.erase(result.findings.begin(), result.findings.end() - (result.trap != engine::Trap::none ? 1 : 0));
  if (call.runtime().options.effects) send_effects(call, job, result);
  if (job.parent && job.parent->has_waited()) job.kernel->was_parked = true;
  races.check_kernel(call, job, job.parent ? job.parent->launched->milestone.get() : nullptr);
  take_result(call, device, result);
  if (job.parent) job.parent->hand_over(call, job.sequel, true);
  job.kernel.reset();
  return true;
}

void run_library_work(Call& call, Device& device, const Job& job) {
  LibraryAccesses used;
  std::get<LibraryWork>(job.work).run(call, device, used);
  if (call.runtime().options.effects) send_effects(call, job, used);
  for (auto& [key, bytes] : used.by_allocation_id) {
    if (debuggee::is_attached && streams::writes(key.second))
      debuggee::note_library_write(bytes.allocation, bytes.footprint, call.origin());
  }
  call.runtime().schedule->races.check_library(call, job, used);
}

bool report_if_freed(Call& call, const Region& region, bool is_source) {
  if (!region.allocation || region.allocation->live) return false;
  const findings::Pointee pointer{.what = findings::Pointee::What::object,
                                  .address = region.address,
                                  .object = region.allocation->object,
                                  .offset = static_cast<int64_t>(region.address - region.allocation->address)};
  call.runtime().history.lost_write = call.report(
      cudaSuccess,
      findings::BadCopy{.problem = findings::BadCopy::Problem::freed, .is_source = is_source, .pointer = pointer});
  return true;
}

/// A graph's copies and memsets were checked when it was built, and their memory may have gone since.
bool report_freed_memory(Call& call, const Work& work) {
  if (const auto* copy = std::get_if<Copy>(&work)) {
    return report_if_freed(call, copy->to, false) || report_if_freed(call, copy->from, true);
  }
  const auto* fill = std::get_if<Fill>(&work);
  return fill != nullptr && report_if_freed(call, fill->to, false);
}

/// An event stands for its latest record at the time of the call.
void bind_event(Job& job) {
  if (const auto* record = std::get_if<EventRecord>(&job.work)) {
    Event& event = *record->event;
    job.milestone = std::make_shared<Milestone>();
    if (!event.recorded_at && event.milestone) *job.milestone = *event.milestone;
    job.milestone->reached = false;
    event.milestone = job.milestone;
    event.captured.reset();
    event.recorded_at = std::chrono::steady_clock::now();
  } else if (const auto* wait = std::get_if<EventWait>(&job.work)) {
    Event& event = *wait->event;
    if (!event.recorded_at) {
      event.milestone = std::make_shared<Milestone>(
          Milestone{.reached = true, .early_wait = job.caller, .early_waiter = job.stream->handle});
    }
    job.milestone = event.milestone;
  }
}

bool do_work(Call& call, Job& job, engine::Patience patience) {
  Device& device = call.device_at(job.stream->device);
  if (std::holds_alternative<KernelLaunch>(job.work)) return device.fault || run_kernel(call, device, job, patience);
  if (const auto* decision = std::get_if<Decision>(&job.work)) {
    if (!device.fault) decision->choose(call, job.sequel);
    return true;
  }
  if (std::holds_alternative<LibraryWork>(job.work)) {
    if (!device.fault) run_library_work(call, device, job);
    return true;
  }
  if (report_freed_memory(call, job.work)) return true;
  if (!device.fault || job.milestone) call.runtime().schedule->races.check(call, job);
  if (job.milestone) job.milestone->reached = true;
  perform(call, device, job.work);
  const auto* copy = std::get_if<Copy>(&job.work);
  if (call.runtime().options.effects && copy != nullptr && !device.fault) send_effects(call, job, *copy);
  return true;
}

}  // namespace

int device_of(Awaited awaited) {
  return std::visit([](const auto* what) { return ordinal_of(what); }, awaited);
}

bool run(Call& call, Job& job, engine::Patience patience) {
  const ActingAs acting(call, job.caller);
  const bool is_done = do_work(call, job, patience);
  for (Job& next : job.sequel) {
    next.thread = job.thread;
    bind_event(next);
  }
  return is_done;
}

void run_to_the_end(Call& call, std::vector<Job> jobs) {
  for (Job& job : jobs) {
    if (!job.milestone) bind_event(job);
    run(call, job, engine::Patience::none);
    run_to_the_end(call, std::move(job.sequel));
  }
}

void Schedule::submit(Call& call, Job job) {
  job.thread = this_thread().serial;
  bind_event(job);
  backlog.submit(call, std::move(job));
}

void Schedule::release_soon(Runtime& runtime, const std::shared_ptr<memory::Allocation>& allocation,
                            findings::Origin origin) {
  if (runtime.graphs->take_back(*allocation)) return;
  const bool is_registered = allocation->object.kind == findings::ObjectKind::registered;
  if (backlog.empty() || is_registered) {
    release(runtime, *allocation, origin);
    return;
  }
  postponed_.emplace_back(allocation, std::move(origin));
}

void Schedule::release_postponed(Call& call) {
  for (const auto& [allocation, origin] : std::exchange(postponed_, {})) release(call.runtime(), *allocation, origin);
}

void submit(Call& call, Stream& stream, Work work, HostWaits waits) {
  if (add_to_capture(call, stream, work)) return;
  const auto* launch = std::get_if<KernelLaunch>(&work);
  if (launch != nullptr && std::ranges::count(launch->function->runtime_calls, "GraphLaunch") != 0) {
    fail_for_graph(call, cudaErrorNotSupported, findings::BadGraphCall::Problem::outside_graph);
  }
  if (waits == HostWaits::for_earlier_work) wait(call, &stream);
  call.runtime().schedule->submit(call, {.stream = stream.shared_from_this(),
                                         .work = std::move(work),
                                         .caller = call.caller(),
                                         .is_awaited = waits == HostWaits::until_done});
  if (waits == HostWaits::until_done) wait(call, &stream);
}

void wait(Call& call, Awaited awaited, Waiting waiting) {
  Schedule& schedule = *call.runtime().schedule;
  if (waiting == Waiting::query && !schedule.backlog.is_done(call, awaited)) Call::fail_as_reported(cudaErrorNotReady);
  schedule.backlog.wait(call, awaited);
  schedule.races.host_waits_for(awaited);
  Device& device = call.device_at(device_of(awaited));
  if (waiting == Waiting::block) Runtime::flush_output(device);
  trim_pools(call.runtime());
  if (!device.fault) return;
  device.fault->seen_by_host = true;
  call.fail_because(device.fault->cause, device.fault->error);
}

}  // namespace warpsan::runtime
