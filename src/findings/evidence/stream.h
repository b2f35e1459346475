// Work in streams that races with other work or with the host, and calls that break the rules of capture and graphs.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "findings/evidence/host.h"
#include "findings/places.h"

namespace warpsan::findings {

struct StreamInfo {
  enum class Kind : uint8_t { legacy, per_thread, blocking, non_blocking, graph_branch, in_kernel };

  Kind kind = Kind::legacy;
  int device = 0;
  std::optional<Origin> created;

  void serialize(auto& archive) { archive(kind, device, created); }
};

/// One side of a race.
struct StreamAccess {
  enum class By : uint8_t { kernel, copy, fill, allocation, free, host, host_function, library };

  By by = By::kernel;
  bool writes = false;
  Origin call;  ///< That queued the work or added the node. For the host, the instruction or the library function.
  std::optional<StreamInfo> stream;
  std::optional<Origin> graph_launch;  ///< For a node of a graph.
  std::string kernel;                  ///< Mangled.
  std::optional<DeviceSite> site;
  uint32_t element_bytes = 0;  ///< Of the kernel's instruction.
  bool is_late = false;        ///< It cannot come before the work that the kernel queues.

  void serialize(auto& archive) {
    archive(by, writes, call, stream, graph_launch, kernel, site, element_bytes, is_late);
  }
};

struct StreamRace {
  StreamAccess earlier, later;  ///< In the order of the calls.
  Object object;
  uint64_t offset = 0, bytes = 0;    ///< The first run that both use; no bytes if the earlier work was only sampled.
  std::optional<Origin> record;      ///< Of an event, in the earlier stream after its work.
  std::optional<Origin> early_wait;  ///< Of the later stream for that event, before that record.

  void serialize(auto& archive) { archive(earlier, later, object, offset, bytes, record, early_wait); }
};

struct BadGraphCall {
  enum class Problem : uint8_t {
    waits_for_capture,
    unsafe_during_capture,
    not_capturable,
    uses_legacy_stream,
    captured_event,
    stale_captured_event,
    uncaptured_event,
    merges_captures,
    unjoined_stream,
    ends_in_other_stream,
    ends_on_other_thread,
    already_capturing,
    not_capturing,
    captures_legacy_stream,
    foreign_node,
    wrong_node_type,
    duplicate_dependency,
    missing_dependency,
    cycle,
    update_refused,
    has_memory_nodes,
    memory_not_freed,
    not_graph_memory,
    graph_in_capture,
    owned_graph,
    has_conditional_nodes,
    instantiated_twice,
    condition_unused,
    condition_taken,
    condition_unset,
    foreign_condition,
    not_for_body,
    not_for_device,
    bad_edge,
    lossy_query,
    memory_is_fixed,
    freed_twice,
    copy_changed,
    not_retained,
    outside_graph,
    not_device_graph,
    not_graph_stream,
  };

  HostCall call;
  Problem problem = Problem::waits_for_capture;
  std::optional<Origin> capture;  ///< Where it began.
  std::optional<Origin> related;  ///< Where the node in question was added, or the memory allocated.
  bool invalidates = false;

  void serialize(auto& archive) { archive(call, problem, capture, related, invalidates); }
};

}  // namespace warpsan::findings
