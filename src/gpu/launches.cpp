#include "gpu/launches.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <list>
#include <utility>

#include "gpu/driver.h"
#include "gpu/failures.h"
#include "gpu/graphs.h"
#include "gpu/inspector.h"
#include "gpu/launch_limits.h"
#include "gpu/patterns.h"
#include "gpu/process.h"
#include "gpu/streams.h"
#include "runtime/errors.h"

namespace warpsan::gpu {
namespace {

using namespace std::chrono_literals;
using findings::LaunchInfo;

/// A second run may fault earlier than the first did. It keeps those launches too, until they have cost this much.
constexpr auto kTimeForEarlierLaunches = 2s;
constexpr size_t kMostRunningLaunches = 8;

struct Launch {
  CUstream stream = nullptr;
  KernelWork kernel;
  std::shared_ptr<const Graph> graph;  ///< In place of `kernel`.
  uint64_t number = 0, turn = 0;
  bool is_checked = false, holds_turn = false;
  findings::Origin origin;  ///< Taken only when it is needed, which for most launches is never.

  std::optional<LaunchInfo> describe() const {
    return graph ? std::nullopt : std::optional(kernel.describe(origin.stack));
  }
};

struct Launches {
  std::atomic<uint64_t> count = 0;
  LaunchCounter checked{process().options.checked}, kept{process().options.kept};
  std::atomic<bool> any_is_running = false;
  std::list<Launch> running;  ///< Those that outlasted our patience, oldest first. Needs `turn_to_use_gpu`.
};

Launches& launches() {
  static Launches& only = *new Launches;
  return only;
}

/// Between the two callbacks of its call. Never destroyed, since a static destructor may launch.
std::optional<Launch>& this_launch() {
  static thread_local auto& own = *new std::optional<Launch>;
  return own;
}

std::vector<const KernelName*> kernels_in(const Graph& graph) {
  std::vector<const KernelName*> names;
  for (const Work& step : graph.steps) {
    const auto* work = std::get_if<KernelWork>(&step);
    if (work != nullptr && std::ranges::count(names, work->kernel.name) == 0) names.push_back(work->kernel.name);
  }
  return names;
}

void report_fault(const Launch& launch, int code, const std::list<Launch>& alongside) {
  const std::string error = runtime::error_name(static_cast<cudaError_t>(code));
  findings::FindingId id = process().options.traced_fault;
  if (id == 0) {
    findings::GpuFault fault{
        {launch.origin.call, launch.origin.stack, error}, device_name(), launch.number, launch.turn};
    if (launch.graph) {
      for (const KernelName* name : kernels_in(*launch.graph)) fault.graph_kernels.push_back(name->symbol);
    }
    for (const Launch& other : alongside) {
      if (!other.graph) fault.alongside.push_back(*other.describe());
    }
    id = process().channel.report({std::move(fault), launch.describe()});
  }
  process().fault = id;
  Inspector& inspector = Inspector::instance();
  if (launch.graph && launch.graph->obstruction.obstacle != findings::Obstacle::none)
    inspector.pass_over(launch.number, launch.graph->obstruction);
  inspector.explain_fault(launch.number, error, launch.graph ? nullptr : &launch.kernel.kernel, id);
  if (process().is_second_run()) std::_Exit(0);
}

/// Whether it is to be captured.
bool choose(Launch& launch, const KernelName& name) {
  uint64_t checked_by = name.checked_by, kept_by = name.kept_by;
  if (launch.graph && !process().is_second_run()) {
    for (const KernelName* each : kernels_in(*launch.graph)) {
      checked_by |= each->checked_by;
      kept_by |= each->kept_by;
    }
  }
  launch.is_checked = launches().checked.count(checked_by);
  const bool is_kept = launches().kept.count(kept_by);
  const bool is_early = process().is_second_run() && launch.turn < process().options.checked.front().first;
  return launch.is_checked || (is_kept && (!is_early || Inspector::instance().time_spent() < kTimeForEarlierLaunches));
}

void begin(const Call& call, Launch given) {
  if (is_capturing(given.stream)) return;
  Launch& launch = this_launch().emplace(std::move(given));
  KernelName& name = launch.graph ? name_of_graphs() : *launch.kernel.kernel.name;
  launch.number = ++launches().count;
  launch.turn = ++name.launches;
  if (launch.number == 1 || (launch.turn == 1 && device_ordinal() != 0))
    process().channel.describe({.devices = {device_name()}});
  if (!process().takes_captures() || process().fault != 0) return;

  const bool is_captured = choose(launch, name);
  if (is_captured) launch.origin = call.full_origin();
  launch.holds_turn = is_captured || process().options.compares;
  if (launch.holds_turn) turn_to_use_gpu().lock();
  if (!is_captured) return;
  const BesideCaptures beside;
  Inspector& inspector = Inspector::instance();
  if (!launch.graph) {
    const Work work = launch.kernel;
    inspector.capture(launch.number, {&work, 1}, launch.stream, launch.origin);
  } else if (launch.graph->obstruction.obstacle == findings::Obstacle::none) {
    inspector.capture(launch.number, launch.graph->steps, launch.stream, launch.origin);
  } else {
    inspector.pass_over(launch.number, launch.graph->obstruction);
  }
}

/// Says whether the stream has a launch that has not ended.
bool forget_ended_launches(CUstream stream) {
  if (!launches().any_is_running.load(std::memory_order_relaxed)) [[likely]]
    return false;
  const std::scoped_lock lock(turn_to_use_gpu());
  std::list<Launch>& running = launches().running;
  running.remove_if([](const Launch& launch) {
    const CUresult state = driver<"cuStreamQuery">(launch.stream);
    return state != CUDA_ERROR_NOT_READY && !is_sticky(state);
  });
  launches().any_is_running = !running.empty();
  return std::ranges::count(running, stream, &Launch::stream) != 0;
}

void launched(const Call& call) {
  if (!this_launch()) return;
  Launch launch = *std::exchange(this_launch(), std::nullopt);
  std::unique_lock turn(turn_to_use_gpu(), std::defer_lock);
  if (launch.holds_turn) turn = std::unique_lock(turn_to_use_gpu(), std::adopt_lock);
  if (!process().is_second_run()) process().channel.count_gpu_launch();

  const BesideCaptures beside;
  const CUresult state =
      forget_ended_launches(launch.stream) ? driver<"cuStreamQuery">(launch.stream) : wait_for(launch.stream);
  const bool has_faulted = is_sticky(state), is_running = state == CUDA_ERROR_NOT_READY;
  if (!has_faulted && !is_running && !launch.is_checked) [[likely]]
    return;

  if (launch.origin.call.empty()) launch.origin = turn ? call.origin() : call.full_origin();
  if (!turn) turn.lock();
  if (launch.is_checked && !has_faulted) Inspector::instance().check(launch.stream, !is_running, launch.describe());
  if (!has_faulted && !is_running) return;
  if (is_running) {
    process().channel.note(
        fmt::format("a launch had not ended after {} s, so the program was let go on beside it", kPatience.count()));
  }
  if (launches().running.size() < kMostRunningLaunches) launches().running.push_back(std::move(launch));
  launches().any_is_running = true;
  if (has_faulted) blame_running_launch(state);
}

void refused(const Call& /*call*/) {
  if (!this_launch()) return;
  const Launch launch = *std::exchange(this_launch(), std::nullopt);
  if (launch.holds_turn) turn_to_use_gpu().unlock();
  if (launch.graph) return;
  const std::optional<findings::BadLaunch> limit = broken_limit(launch.kernel);
  suspect({limit ? findings::Evidence(*limit) : findings::RefusedCall{}, launch.describe()});
}

struct Plain {
  void* function;
  Dim3 grid, block;
  unsigned dynamic_shared_bytes;
  CUstream stream;
  void** parameters;
  void** extra;  ///< A cooperative launch has none.
};

template <bool kCooperative>
void before_kernel(const Call& call) {
  const auto& given = call.arguments<Plain>();
  begin(call, {call.stream(given.stream),
               {given.function,
                kernel_for(given.function, call.data.symbol),
                given.grid,
                given.block,
                given.dynamic_shared_bytes,
                given.parameters,
                kCooperative ? nullptr : given.extra,
                {},
                kCooperative}});
}

void before_kernel_with_attributes(const Call& call) {
  struct Arguments {
    const CUlaunchConfig* config;
    void* function;
    void **parameters, **extra;
  };
  const auto& [config, function, parameters, extra] = call.arguments<Arguments>();
  if (config == nullptr) return;
  KernelWork work{function,
                  kernel_for(function, call.data.symbol),
                  {config->gridDimX, config->gridDimY, config->gridDimZ},
                  {config->blockDimX, config->blockDimY, config->blockDimZ},
                  config->sharedMemBytes,
                  parameters,
                  extra};
  for (const CUlaunchAttribute& attribute : std::span(config->attrs, config->attrs != nullptr ? config->numAttrs : 0)) {
    const auto& cluster = attribute.value.clusterDim;
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) work.cooperative = attribute.value.cooperative != 0;
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) work.cluster = {cluster.x, cluster.y, cluster.z};
  }
  begin(call, {call.stream(config->hStream), std::move(work)});
}

void before_graph(const Call& call) {
  const auto& [handle, stream] = call.arguments<std::pair<CUgraphExec, CUstream>>();
  begin(call, {.stream = call.stream(stream), .graph = graph_for(handle)});
}

constexpr Hook kHooks[] = {
    {"cuLaunchKernel", launched, before_kernel<false>, refused},
    {"cuLaunchCooperativeKernel", launched, before_kernel<true>, refused},
    {"cuLaunchKernelEx", launched, before_kernel_with_attributes, refused},
    {"cuGraphLaunch", launched, before_graph, refused},
};

}  // namespace

Hooks launch_hooks() { return kHooks; }

void blame_running_launch(int error) {
  if (!launches().any_is_running) return;
  const std::scoped_lock lock(turn_to_use_gpu());
  std::list<Launch> running = std::exchange(launches().running, {});
  launches().any_is_running = false;
  // Other threads' launches fail with the one that faulted.
  if (running.empty() || process().fault != 0) return;
  const Launch first = std::move(running.front());
  running.pop_front();
  report_fault(first, error, running);
}

void finish_launches() {
  if (launches().count != 0 && process().takes_captures()) Inspector::instance().finish();
}

}  // namespace warpsan::gpu
