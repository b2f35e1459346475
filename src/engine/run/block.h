#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "engine/access/shared_memory.h"
#include "engine/launch.h"
#include "engine/race_check/handle.h"
#include "engine/run/buffer.h"
#include "engine/run/warp.h"
#include "engine/sync/barriers.h"

namespace warpsan::engine {

class Cluster;
class Promotion;
class Watch;
class Worker;

/// A thread block in progress. One object runs many blocks of a kernel, one after another.
class Block {
 public:
  enum class Status : uint8_t {
    ended,
    polling,  ///< It waits for something that may be up to another block.
    busy,     ///< It has run for a long time.
  };

  explicit Block(Kernel& of_kernel);

  /// Once, before the first block of a launch.
  void prepare(Worker& for_worker);
  void start(uint64_t block_index);
  /// Just after `start`: every instruction is then up to the launch's inspector.
  void hand_to_inspector();
  Status run_slice();

  const Launch& launch() const;
  std::span<Warp> warps() { return warps_; }
  uint32_t live_warps() const { return live_warps_; }
  /// Of a live warp, whether it has started or not.
  LaneMask live_lanes(unsigned warp) const {
    return has_lane(unstarted_warps_, warp) ? lanes_of(warps_[warp]) : warps_[warp].live;
  }
  /// Room for the results of an op whose writes must be masked.
  template <class T>
  T* scratch(unsigned result = 0) {
    return reinterpret_cast<T*>(scratch_.at(result).data());
  }

  int32_t branch_budget() const;
  void note_yield(bool polls);
  /// For when a check starts to need accesses that it did not.
  void close_ports();
  void warp_exited(Warp& warp) {
    if (warp.careful) warp.storage->shadow.clear();
    warp.storage->next_idle = std::exchange(idle_storage_, warp.storage);
    warp.storage = nullptr;
    live_warps_ &= ~lane_bit(warp.index);
    barriers.release_completed();
  }
  /// Ends the launch. The caller logs why, and then runs no further op.
  void trap(Warp& warp, Trap reason);
  /// Another block of its cluster will never end.
  void abandon() { trapped_ = true; }
  bool has_trapped() const { return trapped_; }

  Kernel& kernel;
  const CompiledKernel* compiled = nullptr;  ///< Null while it is interpreted.
  Worker* worker = nullptr;
  Watch* watch = nullptr;
  BlockRaces* races = nullptr;
  Cluster* cluster = nullptr;  ///< Only in a kernel that uses it.
  uint32_t rank = 0;
  uint64_t index = 0;
  Dim3 position;
  SharedMemory shared;
  Barriers barriers{*this};
  std::vector<const Region*> regions;  ///< For each access site, where it went last.
  std::string output;
  uint64_t undefined_branches = 0;
  bool has_traces_in_ports = false;
  bool is_inspected = false;
  bool is_stepped = false;  ///< It is inspected or watched.
  bool is_in_step = false;  ///< No warp has run since the start, or since all left one barrier in compiled code.

 private:
  struct alignas(64) ThreadIndices {
    std::array<std::array<uint32_t, kWarpSize>, 3> components;
  };

  void shape_warps(Dim3 size);
  void start_warp(Warp& warp) {
    if (idle_storage_ == nullptr) [[unlikely]]
      add_storage();
    WarpStorage& storage = *std::exchange(idle_storage_, idle_storage_->next_idle);
    if (stack_bytes_ != 0) clear_stack(storage);
    warp.least_traced = least_traced_;
    unstarted_warps_ &= ~lane_bit(warp.index);
    warp.start(storage, lanes_of(warp), entry_pc_, starting_budget_);
    are_ready_to_restart_ = false;
  }
  LaneMask lanes_of(const Warp& warp) const { return &warp == &warps_.back() ? last_warp_lanes_ : kAllLanes; }
  void add_storage();
  void clear_stack(WarpStorage& storage) const;
  void order_turns();
  /// Gives the number of warps that have had their turns.
  size_t run_in_lockstep();
  size_t run_one_after_another();
  template <bool kStarts>
  size_t run_in_lockstep();
  void run_prologue(const std::vector<isa::Op>& prologue);
  bool run_round();
  Status run_rounds();
  void adopt_compiled_code();
  void hand_in_traces();

  alignas(64) std::array<std::array<std::byte, isa::kWideRegisterBytes>, 4> scratch_{};
  Buffer file_;
  Dim3 size_;
  std::shared_ptr<Promotion> promotion_;
  std::vector<jit::Port> ports_;
  Exposure least_traced_{};
  std::vector<Warp> warps_;
  std::vector<ThreadIndices> thread_indices_;
  std::deque<WarpStorage> storage_;
  WarpStorage* idle_storage_ = nullptr;
  std::vector<Warp*> turns_;
  const uint32_t entry_pc_;
  const bool has_barriers_;
  bool are_ready_to_restart_ = false;
  LaneMask last_warp_lanes_ = 0;
  int32_t starting_budget_ = 0;
  uint32_t stack_bytes_ = 0;
  uint32_t live_warps_ = 0, unstarted_warps_ = 0;  ///< A bit for each.
  bool polled_ = false, ran_long_ = false, trapped_ = false;
};

}  // namespace warpsan::engine
