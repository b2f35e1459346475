// The state behind the CUDA runtime API: one for a process, however many copies of NVIDIA's runtime it links.
#pragma once

#include <driver_types.h>

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "findings/options.h"
#include "findings/transport/channel.h"
#include "memory/address_space.h"
#include "runtime/device.h"
#include "runtime/handles.h"
#include "runtime/host/stack_cache.h"
#include "runtime/kernels/registry.h"

namespace warpsan::runtime {

inline constexpr int kCuda12 = 12000, kCuda13 = 13000;

struct Arrays;
struct Graphs;
struct Machine;
class Schedule;

/// Trivially destructible, since static destructors still make calls after a thread's own have run.
struct ThreadState {
  cudaError_t last_error = cudaSuccess;
  int device = 0;
  uint64_t serial = 0;  ///< Given at the thread's first call, from 1.
  bool has_chosen_device = false;
  bool in_host_function = false;
  bool in_call = false;                ///< It holds the lock, and runs warpsan's code.
  findings::StackId kernel_stack = 0;  ///< While it answers a kernel's call.

  bool is_within_call() const { return in_call || in_host_function; }
};

ThreadState& this_thread();

struct Libraries;
class ManagedHints;

/// What only some allocations have.
struct AllocationDetails {
  unsigned host_flags = 0;
  bool makes_host_wait = false;  ///< CU_POINTER_ATTRIBUTE_SYNC_MEMOPS.
  std::shared_ptr<Pool> pool;
  std::shared_ptr<ManagedHints> hints;
};

/// Findings that later failures may follow from.
struct History {
  using RepeatKey = std::tuple<findings::StackId, size_t, cudaError_t>;

  std::map<RepeatKey, findings::FindingId> reported;  ///< By place, type of evidence and error.
  findings::FindingId unsupported = 0;                ///< It left pointers and handles unset.
  findings::FindingId failed_allocation = 0;          ///< It left a pointer null.
  findings::FindingId lost_write = 0;                 ///< A failed launch, copy or memset left memory unwritten.
  /// Only a warning, until the program uses the null pointer.
  std::optional<findings::FailedCall> tolerated_allocation;
  std::unordered_set<uint64_t> misfreed;  ///< Allocations that the program tried to free, by id.
  std::atomic<bool> has_failure = false;
  bool called_after_teardown = false;
  bool noted_timing = false;
};

class Runtime {
 public:
  /// Never destroyed: other threads and late destructors may call at any time.
  static Runtime& instance();
  /// Null in a process that holds no CUDA code.
  static Runtime* if_created();

  /// NVIDIA's runtime registers its teardown with atexit during the program's first call, of whatever kind
  /// (observed). So a static object that was constructed before that call is destroyed after the teardown.
  void schedule_teardown();
  /// Chooses the devices, for the code that is registered by now. Throws device::BadProfile.
  void start(findings::Origin first_call);
  /// Tells the launcher which GPUs can run the binary.
  void describe(const Binary& binary);
  /// Writes what kernels have printed to the program's own streams.
  static void flush_output(Device& device);

  /// Guards everything but `channel` and `memory`. Work runs under it, on the calling thread.
  /// Recursive, since a signal handler may call exit in the middle of a launch.
  std::recursive_mutex mutex;
  findings::Channel& channel = findings::Channel::instance();
  const findings::Options options = findings::Options::from_environment();
  memory::AddressSpace memory;
  StackCache stacks{channel};

  std::atomic<int> version = 0;  ///< Of the runtime that the program was linked with: 13000 for CUDA 13.0.
  std::optional<findings::Origin> started;
  std::atomic<bool> torn_down = false;
  bool forked = false;  ///< This is the child of a process that had started the runtime.
  uint64_t threads = 0;

  Registry registry;
  std::shared_ptr<Machine> machine;  ///< Made by `start`.
  std::vector<std::unique_ptr<Device>> devices;
  HandleTable<Stream> streams;
  HandleTable<Event> events;
  HandleTable<Pool> pools;
  std::set<std::shared_ptr<Pool>> pools_to_trim;  ///< At the host's next wait.
  std::shared_ptr<Libraries> libraries;
  std::unordered_map<uint64_t, AllocationDetails> allocation_details;  ///< By id.
  History history;
  const std::shared_ptr<Schedule> schedule;
  const std::shared_ptr<Graphs> graphs;
  std::shared_ptr<Arrays> arrays;  ///< Made by `arrays_of`.

 private:
  Runtime();

  std::atomic<bool> teardown_is_scheduled_ = false;
};

/// To be called last of all, with the exit status: reports leaks and unflushed output.
void finish_process(int status);

}  // namespace warpsan::runtime
