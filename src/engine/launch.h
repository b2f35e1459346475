// Runs one launch from a kernel, parameters and memory. No host program is needed.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/program.h"
#include "engine/run/inline_arena.h"
#include "engine/traces.h"
#include "findings/finding.h"

namespace warpsan::engine {

class DeviceRuntime;
class Inspector;

/// What kernels know of the device, and what they change in it from launch to launch.
struct DeviceState {
  int ordinal = 0;
  uint64_t peers = 0;  ///< A bit for each other device whose memory this one may use.
  uint32_t multiprocessors = 1;
  uint32_t warps_per_multiprocessor = 64;
  uint64_t shared_memory_unit = 128;  ///< A block is given a multiple of this many bytes.
  uint64_t stack_limit = 1024;
  uint64_t heap_limit = 8 << 20;
  std::atomic<uint64_t> heap_used = 0;
  std::atomic<bool> malloc_failed = false;
  std::atomic<uint64_t> clock = 0;  ///< In nanoseconds.
};

/// Whether code on the device may use the memory.
bool is_reachable(const DeviceState& device, const memory::Allocation& allocation);

struct Launch {
  Kernel* kernel = nullptr;
  Dim3 grid, block;  ///< Already checked against the device's limits.
  uint64_t dynamic_shared_bytes = 0;
  std::span<const std::byte> parameters;  ///< Laid out as KernelInfo says.
  uint64_t resident_blocks = 1;           ///< How many blocks of this launch the device holds at once.
  bool cooperative = false;
  uint64_t seed = 0;
  unsigned workers = 0;  ///< Host threads to use; 0 for one on each core.
  findings::StackId stack = 0;
  const std::atomic<bool>* stop = nullptr;    ///< Once set, the launch ends with a finding that says where it was.
  std::atomic<uint64_t>* progress = nullptr;  ///< Is told now and then which block is running.
  bool traces_all = false;  ///< Other work may overlap the launch, so a sample of its blocks will not do.
  DeviceRuntime* runtime = nullptr;
  Dim3 cluster;         ///< Zeros if it names none. It divides the grid.
  uint64_t number = 1;  ///< Among the launches of its device.
  Inspector* inspector = nullptr;

  uint64_t first_block = 0, end_block = UINT64_MAX;  ///< The others are left out.

  /// Those from `first` to `last`, with x varying fastest, and the rest of their clusters.
  void choose_blocks(uint64_t first, uint64_t last);
  /// Blocks are numbered cluster by cluster.
  Dim3 position_of(uint64_t block_index) const;
  /// How many blocks have to run at once.
  uint64_t blocks_together() const;
};

/// Why a launch ended early. Each but `unsupported` and `hang` is a sticky error on a GPU.
enum class Trap : uint8_t {
  none,
  illegal_address,
  misaligned_address,
  invalid_address_space,
  illegal_instruction,
  invalid_pc,
  assertion,
  launch_failure,
  unsupported,
  hang,
};

struct LaunchResult {
  Trap trap = Trap::none;
  std::vector<findings::Finding> findings;  ///< If there was a trap, its cause comes last.
  std::string output;                       ///< From printf, in the order of the blocks.
  std::string error_output;                 ///< The messages of failed asserts.
  bool read_clock = false;
  /// Those that the launch's parameters let it write, and that are not yet written throughout.
  std::vector<std::shared_ptr<memory::Allocation>> unfinished;
};

/// Whether anything outside a stuck launch may still help it. If not, time leaps for a spin that has a time limit.
enum class Patience : bool { none, wait_for_others };

class Grid;
struct KnownTraces;

/// A launch that can be set aside while it waits for the host or for another stream.
/// One is advanced at a time in a process: the caller sees to that.
class Execution {
 public:
  Execution(const Launch& launch, DeviceState& device);
  ~Execution();
  Execution(const Execution&) = delete;
  Execution& operator=(const Execution&) = delete;

  /// Runs until the launch ends or is asked to stop, and gives true; or until it is stuck, and gives false.
  bool advance(Patience patience = Patience::none);
  /// While it is stuck: whether it reads memory that the host or other work could change.
  bool polls_global_memory() const;
  /// A hash of the global memory that it has read with volatile or atomic accesses, as that is now.
  uint64_t polled_state();
  /// While it is stuck: where its threads are, and what they keep reading.
  const findings::Hang& hang() const { return hang_; }
  /// If the launch is stuck, that is its last finding.
  LaunchResult finish();
  /// Once it is finished: the global memory that it has used.
  Traces& traces();
  /// Whether the traces of device memory leave out the bytes that some blocks have used.
  bool is_sampled() const;
  /// For its inspector.
  Grid& grid() { return *grid_; }

 private:
  void choose_tracing();
  void keep_traces();
  void settle_memory(LaunchResult& result);
  findings::LaunchInfo describe() const;

  InlineArena<4096> arena_;
  Grid* grid_;  ///< In the arena.
  std::string repeat_key_;
  std::shared_ptr<KnownTraces> known_traces_;  ///< Null while the leader's own stand.
  std::vector<std::shared_ptr<memory::Allocation>> unwritten_outputs_;
  findings::Hang hang_;
  std::optional<std::chrono::steady_clock::time_point> stuck_since_;
};

/// Returns when the launch has ended or is stuck.
LaunchResult run(const Launch& launch, DeviceState& device);

}  // namespace warpsan::engine
