// Quick ways to tell that an interval of shared memory has no race. None can say what a race was.
#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "races/shared/shared_log.h"
#include "races/shared/warp_screen.h"
#include "races/tally.h"

namespace warpsan::races {

/// One for each worker.
class Screen {
 public:
  /// Logs that were found to be clean, by their hashes. Most kernels repeat a few logs in every block.
  bool is_known_clean(uint64_t hash) const { return clean_[hash % clean_.size()] == hash; }
  void remember_clean(uint64_t hash) { clean_[hash % clean_.size()] = hash; }

  bool shows_no_race(const SharedLog& log, const Kernel& kernel, uint32_t shared_bytes) {
    return has_private_writes(log, kernel, shared_bytes) ||
           (log.has_sync_warp() && warps_.orders_all_conflicts(log, kernel, shared_bytes));
  }

  /// For a log that has races, how often it counts each case. Good for one launch.
  std::unordered_map<uint64_t, std::vector<std::pair<Case*, uint64_t>>> racy;

 private:
  /// The number of the screening that wrote a cell, and below that the thread.
  using Owner = uint32_t;
  static constexpr Owner kAtomics = 1024, kOwners = 2048;

  /// Lane `l` is the owner `first + (l & lane_mask)`.
  struct Toucher {
    Owner first, lane_mask;
  };

  /// True if every byte that is written belongs to one thread, or to the atomics alone.
  bool has_private_writes(const SharedLog& log, const Kernel& kernel, uint32_t shared_bytes);
  template <bool kWrites>
  bool pass(const SharedLog& log, const Kernel& kernel);
  Toucher toucher(const SharedLog::Entry& entry, const Site& site) const;
  bool claim(const SharedLog::Entry& entry, Toucher who, Owner* owners) const;
  bool may_read(const SharedLog::Entry& entry, Toucher who, const Owner* owners) const;

  std::array<uint64_t, 4096> clean_{};
  std::vector<Owner> owners_;
  Owner base_ = 0;
  unsigned shift_ = 0;
  WarpScreen warps_;
};

}  // namespace warpsan::races
