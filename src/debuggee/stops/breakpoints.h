// The breakpoints that one launch can meet.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <vector>

#include "debuggee/stops/condition.h"
#include "debuggee/threads/bounds.h"

namespace warpsan::debuggee {

class Breakpoints {
 public:
  struct Hit {
    unsigned number = 0;
    LaneMask lanes = 0;
    uint32_t frame = 0;
    bool picks_threads = false;
    std::string error;
  };

  /// Those of the plan's that have a higher number than that.
  void arm(const remote::Plan& plan, unsigned after_number, Twin& twin, const engine::Launch& launch);

  bool empty() const { return by_pc_.empty(); }
  bool is_at(uint32_t pc) const { return !by_pc_.empty() && is_at_[pc]; }
  /// False only if none can stop a thread in those blocks.
  bool may_hit(Dim3 low_block, Dim3 high_block, Dim3 block_shape) const;
  /// For the active lanes of the warp.
  std::vector<Hit> test(const Lane& any) const;

 private:
  struct Armed {
    unsigned number = 0;
    uint32_t frame = 0;
    Condition condition;
    const IndexBounds* bounds = nullptr;  ///< If it has an expression.

    bool may_hold(Box box) const;
  };

  std::multimap<uint32_t, Armed> by_pc_;
  std::vector<bool> is_at_;
  std::deque<IndexBounds> bounds_;
};

}  // namespace warpsan::debuggee
