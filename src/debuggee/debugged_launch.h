// A launch under the debugger, which may start again from its beginning, and the replays that show its findings.
#pragma once

#include <memory>
#include <vector>

#include "debuggee/agent.h"
#include "debuggee/inspection/inspection.h"

namespace warpsan::debuggee {

class DebuggedLaunch {
 public:
  DebuggedLaunch(Agent& agent, const engine::Launch& launch, engine::DeviceState& device);
  ~DebuggedLaunch();
  DebuggedLaunch(const DebuggedLaunch&) = delete;
  DebuggedLaunch& operator=(const DebuggedLaunch&) = delete;

  /// It may be another after `advance`.
  engine::Execution& execution() { return inspection_->execution(); }
  bool advance(engine::Patience patience);
  engine::LaunchResult finish();
  /// Those that this thread has reported since `finish`.
  void stop_at_findings();
  /// Something else has happened on the device while it waited.
  void forbid_repeats() { recipe_.is_repeatable = false; }

 private:
  Agent& agent_;
  Recipe recipe_;
  std::unique_ptr<Inspection> inspection_;
  std::vector<findings::Finding> reported_;
};

/// For each finding that the process sends.
void stop_at_reported(Agent& agent, const findings::Finding& finding);

}  // namespace warpsan::debuggee
