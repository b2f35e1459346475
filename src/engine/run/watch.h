// Tells a launch that can never end from one that is only slow.
//
// The blocks are stepped on one thread, with the clock stopped. The watch hashes the operands of each instruction that
// feeds a branch or a store. If a whole window of steps, as long as all the windows before it, brings no hash that is
// new, then every thread is going round a cycle and no store changes anything: only the outside world can end it.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <unordered_set>
#include <vector>

#include "engine/run/warp.h"
#include "findings/evidence/sync.h"

namespace warpsan::engine {

class Grid;

class Watch {
 public:
  static constexpr size_t kMostPolls = 4;

  explicit Watch(Grid& grid);

  /// Runs the grid for as long as it takes to tell.
  bool is_stuck();
  /// Before each op.
  void observe(Warp& warp, uint32_t pc);

  /// Where every thread is and, after `is_stuck`, what it keeps reading.
  findings::Hang describe() const;

 private:
  struct Ops {
    const Kernel* kernel = nullptr;
    std::vector<bool> executed, relevant;
  };

  bool run_window(uint64_t rounds);
  static void choose_relevant_ops(Ops& ops);
  void note_poll(Warp& warp, uint32_t pc);

  Grid& grid_;
  std::array<Ops, 2> ops_;  ///< The second is for inspected blocks, which run a kernel of their own.
  std::unordered_set<uint64_t> states_;
  size_t most_states_ = 0;
  bool saw_news_ = false;
  std::map<uint32_t, findings::Poll> polls_;
};

}  // namespace warpsan::engine
