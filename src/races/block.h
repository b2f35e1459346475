// The events of one block. All calls come from the worker that started it.
#pragma once

#include <cstdint>
#include <mutex>

#include "races/access.h"
#include "races/detector.h"
#include "races/shared/async_copies.h"
#include "races/shared/shared_memory.h"
#include "races/shared/unfenced_stores.h"

namespace warpsan::races {

/// What the threads that have arrived at a named barrier, or in one phase of an mbarrier, pass to those that leave it.
using Meeting = Knowledge;

class Block {
 public:
  explicit Block(Detector& detector);

  void start(uint64_t block, unsigned worker);
  /// Just after `start`. A cluster's shared memory is one space, and `home` must not finish before the others' last
  /// event.
  void join_cluster(Block& home);
  void finish();
  const Ordering& order() const { return order_; }

  /// A load or store that is neither volatile nor atomic. In global memory the detector makes a store itself.
  void plain(const Access& access) {
    if (watchful_) [[unlikely]] {
      if (!watch(access)) return;
    }
    record(access);
  }

  /// The usual case of `plain` in shared memory. False if it does not apply, or the block is not running.
  [[gnu::always_inline]] bool try_logging(const Access& access) { return !watchful_ && shared_.try_logging(access); }

  /// A volatile or atomic access, before it is made. If this gives true, the caller makes it and then calls
  /// `end_strong`, and in between no other thread that synchronises touches the object. A global store is again made
  /// here.
  bool begin_strong(const Access& access);
  void end_strong(const Access& access, const Swapped& swapped);

  /// All threads of the block that have not exited.
  void barrier();
  /// Pass kAllLanes when the lanes that are missing have exited.
  void sync_warp(unsigned warp, LaneMask lanes);
  void fence(unsigned warp, LaneMask lanes, const Fence& fence);
  void arrive(Meeting& meeting, unsigned warp, LaneMask lanes);
  void depart(const Meeting& meeting, unsigned warp, LaneMask lanes);

  /// An access to shared memory that stays in flight.
  void copy_async(const Access& access, AsyncCopies::Queue queue = 0);
  AsyncCopies& async_copies() { return copies_; }
  void fence_async_proxy() { unfenced_.fence(); }

 private:
  void record(const Access& access) {
    if (access.is_shared()) {
      shared_.access(access);
    } else {
      record_global(access);
    }
  }

  void record_global(const Access& access);
  void record_strong(const Access& access);
  /// False if the block is no longer checked.
  bool watch(const Access& access);
  bool may_publish(const Access& access) const;
  bool synchronises(const Access& access) const;
  ByScope<View> published_at(const Access& access, uint64_t address);
  void observe(const Access& access, LaneMask lanes, LaneMask taking_lock);
  void publish(const Access& access, LaneMask lanes, LaneMask unlocking);
  void check_time();

  bool watchful_ = true;  ///< Whether plain accesses need more than recording.
  bool exhausted_ = false;
  Detector& detector_;
  const Kernel* kernel_ = nullptr;
  Worker* worker_ = nullptr;
  Ordering order_;
  Trail trail_;
  Locks locks_;
  Judge judge_;
  SharedMemory shared_;
  AsyncCopies copies_;
  UnfencedStores unfenced_{judge_};
  Flags flags_;          ///< What this block's releases, of any scope, have left for its own threads.
  Flags cluster_flags_;  ///< What releases of a wider scope have left in the shared memory of the cluster.
  Block* home_ = nullptr;
  std::unique_lock<std::mutex> flags_lock_;
  bool published_since_barrier_ = false;
  bool has_shared_flags_ = false;
};

}  // namespace warpsan::races
