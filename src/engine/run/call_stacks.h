// The real calls that a warp's lanes are in. Lanes that make a call together, from one frame, share the new frame.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "engine/undefined/register_shadow.h"
#include "support/lane_mask.h"

namespace warpsan::engine {

/// The values of some registers, set aside.
struct SavedRegisters {
  struct alignas(64) Values : std::array<uint64_t, kWarpSize> {};
  struct UndefinedLane {
    size_t position = 0;  ///< In `values`.
    unsigned lane = 0;
    Undefined undefined;
  };

  std::vector<Values> values;  ///< It may be longer than `count`.
  size_t count = 0;
  std::vector<UndefinedLane> undefined;
};

struct CallFrame {
  uint32_t call_pc = 0;
  uint32_t start = 0;        ///< Of the callee's local memory, on the thread's stack.
  uint32_t stack_bytes = 0;  ///< What counts against the stack limit, with this call.
  uint32_t caller = 0;
  LaneMask lanes = 0;  ///< Those that have yet to return.
  SavedRegisters saved;
};

class CallStacks {
 public:
  /// The kernel's own, if the lane is in no call.
  const CallFrame& top(unsigned lane) const { return frames_[tops_[lane]]; }
  bool is_call(const CallFrame& frame) const { return &frame != frames_.data(); }
  const CallFrame& caller_of(const CallFrame& call) const { return frames_[call.caller]; }
  /// The lanes that are in exactly the same calls as this one.
  LaneMask lanes_like(unsigned lane) const;

  /// The lanes must be alike. Earlier references to frames are spoilt.
  CallFrame& push(LaneMask lanes);
  void pop(LaneMask lanes);
  void clear();

 private:
  std::vector<CallFrame> frames_{1};
  std::vector<uint32_t> unused_;
  std::array<uint32_t, kWarpSize> tops_{};
};

}  // namespace warpsan::engine
