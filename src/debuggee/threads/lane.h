#pragma once

#include <cstdint>
#include <vector>

#include "debuggee/threads/kept_values.h"
#include "debuggee/twin.h"

namespace warpsan::debuggee {

struct Frame : Level {
  uint32_t call_depth = 0;
  uint32_t stack_start = 0;  ///< Of its real call.
};

/// A thread that has started and not exited, until it moves.
struct Lane {
  Twin& twin;
  engine::Warp& warp;
  unsigned number = 0;
  uint32_t pc = 0;
  KeptValues* kept = nullptr;  ///< Null in a block that runs at full speed.

  findings::ThreadId thread() const { return warp.thread(number); }
  /// Another lane of the warp, at the same instruction.
  Lane beside(unsigned other) const { return {twin, warp, other, pc, kept}; }
  /// Innermost first.
  std::vector<Frame> frames() const;
  findings::DeviceSite site() const;
  /// The innermost that is the user's own, or else 0.
  uint32_t own_frame() const;
};

/// Of a live lane.
uint32_t pc_of(const engine::Warp& warp, unsigned lane);

}  // namespace warpsan::debuggee
