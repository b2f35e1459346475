// Hands a launch's blocks to workers, lowest first. A worker runs one block to its end before it starts the next,
// unless that block waits for another: then it takes on more, but never more than the device would hold at once.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <memory_resource>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/access/global_regions.h"
#include "engine/access/tracing.h"
#include "engine/launch.h"
#include "engine/race_check/handle.h"
#include "engine/run/block.h"
#include "engine/run/block_queue.h"
#include "engine/run/finding_log.h"
#include "engine/run/inline_arena.h"
#include "engine/run/thread_pool.h"

namespace warpsan::engine {

class Cluster;
class Grid;

/// One host thread's share of a launch.
class alignas(kApartBytes) Worker {
  InlineArena<1024> arena_;

 public:
  Worker(Grid& of_grid, unsigned worker_number);
  ~Worker();
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  /// Until no work is left for it, or the grid pauses.
  void run();
  /// Gives each of its blocks a slice, and says how the liveliest fared.
  Block::Status run_round();
  /// Says whether there was a block to start, and room for it. The blocks of a cluster start together.
  bool start_block();
  /// In rising order.
  std::span<const std::unique_ptr<Block>> blocks() const { return running_; }
  /// Those that it has claimed, and those that nobody has.
  uint64_t blocks_to_come() const;
  bool has_work() const { return !running_.empty() || !claimed_.empty(); }

  Grid& grid;
  const unsigned number;
  FindingLog log;
  GlobalRegions regions{&arena_};
  Tracer tracer{&arena_};
  std::map<uint64_t, std::string> output, error_output;  ///< By block.
  uint64_t ended_blocks = 0;
  /// Since a block last ended. It is reckoned from the work done, not measured, so that a seeded run repeats exactly.
  std::chrono::nanoseconds stalled_for{};

 private:
  friend class Grid;

  bool leads() const { return number == 0; }
  void claim_blocks();
  Block& start_claimed_block();
  Block& start_block_or_adopt_it();
  void end_block(std::unique_ptr<Block> block);
  void recycle(std::unique_ptr<Block> block);
  /// In this run; or in the kernel's last, if no block has ended yet.
  Seconds time_per_block() const;

  std::pmr::vector<std::unique_ptr<Block>> running_{&arena_}, prepared_{&arena_};
  std::vector<std::unique_ptr<Cluster>> clusters_;
  BlockQueue::Blocks claimed_;
  uint64_t ended_unreported_ = 0;
  bool is_running_ = false;
  uint64_t ended_before_run_ = 0;
  std::chrono::steady_clock::time_point run_since_;
};

class Grid {
 public:
  using Clock = std::chrono::steady_clock;
  static constexpr uint64_t kNoBlock = ~uint64_t{0};

  Grid(const Launch& to_run, DeviceState& on_device, std::pmr::memory_resource* memory);

  /// Runs until every block has ended, or until no worker has ended one for `patience`, or a stop is requested.
  void run();
  bool has_ended() const;
  /// Starts as many blocks as the device would hold. Says whether there were any.
  bool fill_device();
  /// While no worker runs: has it end before that block for now, or after those that are claimed, and says which.
  /// If `alone`, only the leader takes blocks.
  uint64_t confine(uint64_t end, bool alone);

  void trap(uint64_t block, Trap reason);
  /// Blocks after the lowest that trapped are abandoned. Those before it finish, so that findings do not depend on
  /// timing.
  uint64_t trapped_block() const { return trapped_block_.load(std::memory_order_relaxed); }
  Trap trap_reason() const { return trap_reason_; }
  bool stop_requested() const { return launch.stop != nullptr && launch.stop->load(std::memory_order_relaxed); }
  /// While no worker runs.
  uint64_t unstarted_blocks() const;

  /// In nanoseconds. Each reading moves it on, so that a timed spin ends.
  uint64_t read_clock();
  void advance_clock(uint64_t nanoseconds);

  const Launch launch;
  DeviceState& device;
  const uint32_t warp_order;
  std::pmr::vector<std::byte> parameters;
  uint64_t workspace = 0;  ///< The address of a cooperative launch's grid barrier.
  RacesHandle races;
  Tracing tracing = Tracing::all;
  std::pmr::list<Worker> workers;
  Clock::duration patience;
  Watch* watch = nullptr;  ///< While one is kept, the clock stands still.
  std::atomic<bool> clock_was_read = false;

 private:
  friend class Worker;

  /// Until there are so many workers, if there can be.
  void call_helpers(uint64_t wanted);
  bool has_room_for(uint64_t block) const;

  unsigned most_workers_;
  const bool starts_plainly_;            ///< It has no clusters and no inspector.
  std::pmr::vector<Worker*> by_number_;  ///< For the helpers, which cannot walk a list that grows.
  std::optional<Helpers> helpers_;
  BlockQueue queue_;

  alignas(kApartBytes) std::atomic<int> lively_workers_ = 0;
  // Read for every block, and hardly ever written.
  alignas(kApartBytes) std::atomic<uint64_t> trapped_block_ = kNoBlock;
  std::atomic<bool> paused_ = false;
  std::mutex trap_mutex_;
  Trap trap_reason_ = Trap::none;
};

/// Logs why the launch ends here, and ends it. The caller runs no further op.
template <class Evidence>
void end_launch(Warp& warp, uint32_t pc, Trap reason, Evidence evidence) {
  warp.block->worker->log.find_or_add({pc}, warp.block->index, true, [&] { return std::move(evidence); });
  warp.block->trap(warp, reason);
}

}  // namespace warpsan::engine
