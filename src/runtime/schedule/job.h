#pragma once

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "debuggee/execution.h"
#include "runtime/work.h"
#include "streams/clock.h"

namespace warpsan::runtime {

struct GraphLaunch;
class ParentGrid;

/// One record of an event.
struct Milestone {
  bool reached = false;
  streams::Clock point;
  /// A wait for the event that came before it was ever recorded, and so did nothing.
  Caller early_wait;
  uint64_t early_waiter = 0;  ///< The stream's handle.
};

struct RunningKernel {
  RunningKernel(findings::Channel& channel, const engine::Launch& launch, engine::DeviceState& device)
      : running(channel, info(*launch.kernel).name, launch.grid.volume()), execution(launch, device) {}

  /// It is too large for malloc's quick path, so the last one's memory is kept. Only under the runtime's lock.
  static void* operator new(size_t bytes) {
    return spare != nullptr ? std::exchange(spare, nullptr) : ::operator new(bytes);
  }
  static void operator delete(void* memory) { ::operator delete(std::exchange(spare, memory)); }
  static inline void* spare = nullptr;

  findings::Channel::RunningLaunch running;
  debuggee::Execution execution;
  bool was_parked = false;
};

/// Work that has been given to a stream.
struct Job {
  std::shared_ptr<Stream> stream;
  Work work;
  Caller caller;            ///< For a node of a graph, the call that added it.
  Caller graph_launch;      ///< Only for a node.
  bool is_awaited = false;  ///< Its call returns only when it is done.
  bool has_rivals = false;  ///< A node of a graph with branches.
  uint64_t thread = 0;
  std::shared_ptr<Milestone> milestone;  ///< That it records or waits for.
  std::vector<std::byte> staged;         ///< A pageable source, as it was at the call.
  std::shared_ptr<ParentGrid> parent;    ///< While a kernel that calls the runtime is running.
  std::unique_ptr<RunningKernel> kernel;
  std::shared_ptr<GraphLaunch> graph;  ///< Only for a node.
  bool is_from_kernel = false;
  uint64_t ancestors = 0;   ///< The launches from kernels that cannot end before it has.
  std::vector<Job> sequel;  ///< What running it has queued. It comes before all that was submitted later.
};

}  // namespace warpsan::runtime
