// Hands out a launch's blocks in rising order, several at a time: neighbouring blocks share cache lines, and a block
// may take less time than one contended atomic.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

#include "engine/launch.h"
#include "engine/run/thread_pool.h"

namespace warpsan::engine {

using Seconds = std::chrono::duration<double>;

/// Safe to call from several threads.
class BlockQueue {
 public:
  struct Blocks {
    uint64_t first = 0, end = 0;

    bool empty() const { return first == end; }
    uint64_t size() const { return end - first; }
  };

  BlockQueue(const Launch& launch, unsigned workers);

  uint64_t unclaimed() const { return total_ - std::min(total_, next_.load(std::memory_order_relaxed)); }
  /// How many blocks a worker should take: long ranges early, and short ones at the end, so that all finish together.
  uint64_t fair_share(Seconds time_per_block) const;

  /// Whether blocks may wait for each other. Then they are handed out a few at a time, and only while the device would
  /// have room for them.
  bool counts_residents() const { return counts_residents_; }
  /// May give fewer, or none. `ended` is for `vacate`.
  Blocks claim(uint64_t wanted, uint64_t ended);
  /// So many blocks have ended.
  void vacate(uint64_t ended);
  /// While nobody claims: hands out no block from that one on, until this is called again.
  uint64_t end_at(uint64_t block);

 private:
  uint64_t take_vacancies(uint64_t wanted);

  uint64_t total_;
  const uint64_t together_;  ///< Blocks are handed out in multiples of this.
  const unsigned workers_;
  const bool counts_residents_;
  const uint64_t most_residents_at_once_;
  alignas(kApartBytes) std::atomic<uint64_t> next_ = 0;
  std::atomic<uint64_t> vacancies_;
};

}  // namespace warpsan::engine
