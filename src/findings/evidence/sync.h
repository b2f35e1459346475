// Threads that do not meet where they should, or never go on.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "findings/places.h"

namespace warpsan::findings {

/// Threads that are at one place.
struct ThreadGroup {
  enum class State : uint8_t { running, at_barrier, at_collective, at_warpgroup, exited };

  State state = State::running;
  DeviceSite site;  ///< For threads that exited, their last store.
  ThreadId first;
  uint64_t threads = 0;
  uint32_t lanes = 0;     ///< Those in the first thread's warp.
  uint32_t operand = 0;   ///< The barrier's number, or the collective's mask.
  uint32_t expected = 0;  ///< The thread count that a barrier was given, if any.

  void serialize(auto& archive) { archive(state, site, first, threads, lanes, operand, expected); }
};

struct BarrierDivergence {
  enum class Problem : uint8_t {
    different_barriers,
    bypassed,         ///< Some threads went past the barrier without calling it.
    never_completes,  ///< Every thread waits, and no barrier has its count.
    bad_operands,
    different_forms,  ///< Warps give one barrier different thread counts, or only some of them reduce.
    second_arrival,   ///< At the cluster's barrier, before it has completed.
  };

  Problem problem = Problem::different_barriers;
  std::vector<ThreadGroup> groups;
  uint64_t count = 1;

  void serialize(auto& archive) { archive(problem, groups, count); }
};

struct WarpMaskMismatch {
  enum class Problem : uint8_t {
    caller_not_in_mask,
    lanes_elsewhere,
    partial_warp,  ///< At a matrix instruction, which has no mask and needs all 32 lanes.
  };

  Problem problem = Problem::lanes_elsewhere;
  std::vector<ThreadGroup> groups;  ///< The callers, then the named lanes that did not come.
  uint64_t count = 1;

  void serialize(auto& archive) { archive(problem, groups, count); }
};

/// What a spinning thread keeps reading.
struct Poll {
  DeviceSite site;
  Object object;
  int64_t offset = 0;
  uint32_t bytes = 0;
  uint64_t value = 0;
  bool is_mbarrier = false;
  uint32_t expected_arrivals = 0, missing_arrivals = 0;
  int32_t missing_bytes = 0;  ///< Negative if more have come than were announced.

  void serialize(auto& archive) {
    archive(site, object, offset, bytes, value, is_mbarrier, expected_arrivals, missing_arrivals, missing_bytes);
  }
};

/// A launch that can never end, or one that was stopped from outside.
struct Hang {
  bool interrupted = false;
  std::vector<ThreadGroup> groups;  ///< The running ones first.
  std::vector<Poll> polls;
  uint64_t finished_blocks = 0, unstarted_blocks = 0, resident_limit = 0;
  bool waits_for_cluster = false;

  void serialize(auto& archive) {
    archive(interrupted, groups, polls, finished_blocks, unstarted_blocks, resident_limit, waits_for_cluster);
  }
};

}  // namespace warpsan::findings
