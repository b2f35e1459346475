// PTX ISA, "bar, barrier". A warp arrives once all its live lanes are at a barrier; threads that have exited are not
// waited for.
#pragma once

#include <array>
#include <cstdint>

#include "support/lane_mask.h"

#include "findings/evidence/sync.h"

namespace warpsan::engine {

class Block;
class Warp;

class Barriers {
 public:
  explicit Barriers(Block& block) : block_(block) {}

  void reset() {
    if (in_use_ != 0) barriers_ = {};
    in_use_ = 0;
    has_departures = false;
  }
  void arrive(Warp& warp);
  /// The short way to arrive, for a whole warp at a plain `__syncthreads()`. Says whether others were waiting there.
  bool join_others(const Warp& warp, uint32_t pc);
  /// After a warp has exited.
  void release_completed() {
    for (const unsigned number : EachLane{in_use_}) release_if_complete(number);
  }
  /// All live warps have been through a plain `__syncthreads()` together, and none has arrived here.
  void note_passed();
  /// Every warp waits, and no barrier can complete.
  void give_up();

  bool has_departures = false;  ///< Lanes have exited since the last barrier of the whole block.

 private:
  /// Those that programs name come first, and then one for each warpgroup.
  static constexpr unsigned kNamed = 16, kCount = kNamed + 8;

  struct State {
    uint32_t waiting_warps = 0;
    uint32_t arrived_threads = 0;
    uint32_t expected_threads = 0;  ///< 0 for the whole block.
    uint32_t pc = 0;                ///< Where the first warp arrived.
    bool reduces = false;           ///< The first warp does.
    bool diverged = false;
    bool mixed = false;  ///< Threads have come from different instructions, rightly or not.
  };

  bool are_same_count(uint32_t threads, uint32_t others) const;
  void release_if_complete(unsigned number);
  void release(unsigned number);
  void reduce(const State& barrier);
  void check_departures(const State& barrier);
  void report(findings::BarrierDivergence::Problem problem, uint32_t pc, uint32_t warps,
              const Warp* departed = nullptr);

  Block& block_;
  std::array<State, kCount> barriers_;
  uint32_t in_use_ = 0;
};

}  // namespace warpsan::engine
