#pragma once

#include <map>
#include <vector>

#include "engine/run/warp.h"
#include "findings/evidence/sync.h"

namespace warpsan::engine {

/// Counts threads by where they are, for a report.
class ThreadGroups {
 public:
  /// Those of the warp's waiting lanes that are among `lanes`.
  void add_waiting(const Warp& warp, LaneMask lanes = kAllLanes);
  void add(const Warp& warp, uint32_t pc, LaneMask lanes, findings::ThreadGroup::State state);
  void append(const std::vector<findings::ThreadGroup>& more) {
    groups_.insert(groups_.end(), more.begin(), more.end());
  }
  /// In the order in which they were first added.
  std::vector<findings::ThreadGroup> take() { return std::move(groups_); }

 private:
  std::vector<findings::ThreadGroup> groups_;
  std::map<std::pair<uint32_t, findings::ThreadGroup::State>, size_t> positions_;
};

/// Whether lanes that have exited went past the barrier or collective at `pc` without calling it. Those that return
/// before it are not waited for; these went on to a store that follows it.
bool has_bypassed(const Warp& warp, uint32_t pc);

}  // namespace warpsan::engine
