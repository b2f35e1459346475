// The debugger's part of a checked process: its link to the launcher, and all that outlasts a launch.
#pragma once

#include <sys/types.h>

#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "debuggee/history/past.h"
#include "debuggee/stops/watches.h"
#include "remote/link.h"

namespace warpsan::debuggee {

class DebuggedLaunch;
class Inspection;

/// `is_news` and `serve` are for any thread. The rest is for the one whose turn it is to run work on a device.
/// The process ends if the launcher has gone.
class Agent {
 public:
  /// Never destroyed: programs launch kernels from their own destructors.
  static Agent& instance();

  /// Asks for it again if the launcher has changed it.
  const remote::Plan& plan();
  std::atomic<bool>& interrupt() const { return signals_->interrupt; }
  std::shared_ptr<Twin> twin_of(engine::Kernel& kernel);

  /// Whether to stop for it.
  bool counts_as_hit(unsigned trigger);
  bool is_news(const findings::Finding& finding);
  /// Answers the launcher until it lets the program go on. The inspection is null in host code.
  void serve(remote::Stopped stopped, Inspection* inspection);

  Past past;
  Watches watches;
  std::vector<KeptResult> results;
  /// Set if the next statement of any kernel is to stop.
  std::optional<remote::Reason> stops_anywhere;
  std::vector<DebuggedLaunch*> unfinished;

 private:
  Agent();

  const remote::Link& link();
  template <class Event>
  Event::Answer tell(Event event);

  std::recursive_mutex mutex_;
  std::unique_ptr<remote::Link> link_;
  pid_t linked_process_ = 0;
  remote::Signals* signals_ = nullptr;
  remote::Plan plan_;
  std::set<std::tuple<size_t, std::string, uint32_t>> told_;  ///< Findings, by type, kernel and instruction.
};

}  // namespace warpsan::debuggee
