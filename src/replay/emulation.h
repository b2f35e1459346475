// One run of a capture's steps on the engine.
#pragma once

#include <list>
#include <optional>
#include <vector>

#include "debuggee/execution.h"
#include "findings/options.h"
#include "findings/transport/channel.h"
#include "replay/obstacle.h"
#include "replay/placement.h"

namespace warpsan::replay {

class Emulation {
 public:
  /// A kernel that has run.
  struct Launched {
    const capture::Kernel& step;
    const Outline& outline;
    std::string parameters;
    std::optional<debuggee::Execution> execution;
    engine::LaunchResult result;
  };

  /// Stops after the first kernel that does not run to its end. With no channel, nobody is to hear of this run.
  /// Throws Obstructed.
  Emulation(const capture::Capture& capture, Programs& programs, const findings::Options& options,
            findings::Channel* channel);

  bool is_complete() const { return launched.empty() || launched.back().result.trap == engine::Trap::none; }

  const Placement placement;
  std::list<Launched> launched;
  /// Why it ended early, if that is not the program's fault. The finding that it would have had is left out.
  Obstructed obstruction;

  struct Sent {
    const findings::Finding* finding;
    findings::FindingId id;
  };
  std::vector<Sent> sent;

 private:
  void run(const capture::Kernel& step);
  void run(const capture::Copy& copy) const;
  void run(const capture::Fill& fill) const;
  engine::Launch launch_for(const Launched& kernel) const;
  Obstructed reconsider(findings::Evidence& evidence, const Launched& kernel) const;
  findings::Obstacle reconsider(findings::BadAccess& access, const Outline& outline) const;

  const capture::Capture& capture_;
  Programs& programs_;
  const findings::Options& options_;
  findings::Channel* channel_;
  std::unique_ptr<engine::DeviceState> device_ = std::make_unique<engine::DeviceState>();
};

}  // namespace warpsan::replay
