// A value that nobody wrote, followed to where it mattered.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "findings/places.h"

namespace warpsan::findings {

struct UndefinedSource {
  enum class Kind : uint8_t { memory, unset_variable, absent_lane };

  Kind kind = Kind::memory;
  std::optional<DeviceSite> site;  ///< The load, read or shuffle. None if no kernel was involved.
  std::string kernel;              ///< Mangled.
  std::optional<Object> object;    ///< The memory, or the variable if -G names it.
  int64_t offset = 0;              ///< In the object; or the absent lane.
  uint32_t bytes = 0;
  bool is_atomic = false;
  bool is_whole_value = false;  ///< Not a piece of a struct that is being copied, so it cannot be padding.
  uint64_t unwritten_begin = 0, unwritten_end = 0;  ///< Bytes around `offset` that were unwritten too, if known.

  void serialize(auto& archive) {
    archive(kind, site, kernel, object, offset, bytes, is_atomic, is_whole_value, unwritten_begin, unwritten_end);
  }
};

struct UndefinedUse {
  enum class As : uint8_t {
    branch,
    address,
    argument,
    synchronization,
    host_copy,
    host_memory,
    host_read,
    replay_result
  };

  As as = As::branch;
  UndefinedSource source;
  bool computed = false;           ///< From the source, rather than copied.
  std::optional<DeviceSite> site;  ///< The use; or the store that left the value for the host.
  ThreadId thread;
  uint64_t count = 1;

  // What reached the host.
  std::optional<Object> carrier;
  uint64_t carrier_offset = 0;
  uint64_t bytes = 0, undefined_bytes = 0;
  Origin copy;  ///< Or the host's instruction that reads.
  /// If the carrier's end is unwritten, the last launch that could have written it.
  std::optional<LaunchInfo> writer;
  uint32_t bytes_per_thread = 0;  ///< If what was written is just one element for each thread of that launch.

  void serialize(auto& archive) {
    archive(as, source, computed, site, thread, count, carrier, carrier_offset, bytes, undefined_bytes, copy, writer,
            bytes_per_thread);
  }
};

}  // namespace warpsan::findings
