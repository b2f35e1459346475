// What the debugger can be told about a program that stands still, and what it can ask that program to stop for.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "findings/places.h"
#include "support/lane_mask.h"

namespace warpsan::remote {

using findings::ThreadId;

/// One frame of one thread. Frame 0 is the innermost, and inlined calls count.
struct Focus {
  ThreadId thread;
  uint32_t frame = 0;

  void serialize(auto& archive) { archive(thread, frame); }
};

/// The inverse of Dim3::position_of. Nothing for a position outside the shape.
inline std::optional<uint64_t> index_in(Dim3 shape, Dim3 position) {
  if (position.x >= shape.x || position.y >= shape.y || position.z >= shape.z) return std::nullopt;
  return (uint64_t{position.z} * shape.y + position.y) * shape.x + position.x;
}

enum class Reason : uint8_t { breakpoint, watch, step, finding, interrupt, ended };

enum class Motion : uint8_t {
  proceed,      ///< gdb's `continue`.
  step,         ///< To another line, also in a call. CUDA's own headers are stepped over.
  next,         ///< To another line of this frame or its callers.
  until,        ///< The same, but not back round a loop.
  finish,       ///< Out of the frame.
  instruction,  ///< One PTX instruction.
  other_side,   ///< Of the race that was stopped at.
  rewind,       ///< To the start of the thread's block.
};

/// Lanes of one warp that are at one place.
struct LaneGroup {
  enum class State : uint8_t {
    running,
    diverged,  ///< They could run, and it is the turn of other lanes.
    looping,   ///< They have stepped aside in a loop that polls, or that has run for long.
    at_barrier,
    at_collective,
    unstarted,
    exited,
  };

  uint32_t warp = 0;
  LaneMask lanes = 0;
  State state = State::running;
  findings::DeviceSite site;
  std::string waits_for;  ///< "warps 2-3", "lanes 16-31"; empty if nothing.

  void serialize(auto& archive) { archive(warp, lanes, state, site, waits_for); }
};

/// Neighbouring blocks in one state.
struct BlockRange {
  enum class State : uint8_t { ended, running, unstarted };

  State state = State::running;
  Dim3 first, last;
  uint64_t count = 1;

  void serialize(auto& archive) { archive(state, first, last, count); }
};

struct Variable {
  std::string name, text, type;
  uint64_t children = 0;
  uint32_t handle = 0;  ///< For its children. It lasts until the program moves.
  std::optional<uint64_t> address;
  uint32_t number = 0;  ///< In the history, as in `$1`; 0 if it was not kept.

  void serialize(auto& archive) { archive(name, text, type, children, handle, address, number); }
};

enum class VariableKind : uint8_t { parameters, locals, globals, built_ins, registers };

/// Lanes in which an expression has one value, or fails in one way.
struct LaneValues {
  LaneMask lanes = 0;
  std::string text;

  void serialize(auto& archive) { archive(lanes, text); }
};

/// Who last wrote some bytes of what an expression names.
struct Writer {
  enum class Kind : uint8_t { thread, host_call, nobody, forgotten };

  Kind kind = Kind::nobody;
  uint64_t begin = 0, end = 0;  ///< Within the value.
  ThreadId thread;
  findings::DeviceSite site;
  bool is_atomic = false;
  findings::LaunchInfo launch;
  uint64_t launch_number = 0;
  findings::Origin call;

  void serialize(auto& archive) { archive(kind, begin, end, thread, site, is_atomic, launch, launch_number, call); }
};

struct History {
  uint64_t size = 0, element_size = 0;  ///< The second is 0 unless it is an array.
  std::vector<Writer> writers;          ///< In the order of the bytes.
  bool is_cut_short = false;
  bool is_open_to_host = false;  ///< The host's own stores to it cannot be seen.

  void serialize(auto& archive) { archive(size, element_size, writers, is_cut_short, is_open_to_host); }
};

enum class Watched : uint8_t { writes, reads, accesses };

}  // namespace warpsan::remote
