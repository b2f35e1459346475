// Captures the launches that the options choose, and replays them. All of it needs `turn_to_use_gpu`.
#pragma once

#include <chrono>
#include <optional>
#include <span>

#include "gpu/work.h"
#include "replay/replayer.h"

namespace warpsan::gpu {

class Inspector {
 public:
  static Inspector& instance();

  /// Before the launch with this number. It replaces the one that was captured before.
  void capture(uint64_t number, std::span<const Work> work, CUstream stream, const findings::Origin& call);
  /// In place of that, for one that cannot be.
  void pass_over(uint64_t number, replay::Obstructed obstruction);
  /// All the time that capturing has taken.
  std::chrono::duration<double> time_spent() const { return time_spent_; }

  /// The captured launch has ended well, or else has not ended.
  void check(CUstream stream, bool has_ended, std::optional<findings::LaunchInfo> launch);
  /// Says what it can of a launch that has faulted. `kernel` is null for a graph.
  void explain_fault(uint64_t number, const std::string& error, const Kernel* kernel, findings::FindingId fault);
  /// At exit.
  void finish();

 private:
  /// The later are more worth saving.
  enum class Interest : uint8_t { none, chosen, has_findings, faulted };

  Inspector();
  void save(Interest interest);

  replay::Replayer replayer_;
  uint64_t number_ = 0;
  capture::Capture capture_;  ///< It has no steps if there was an obstruction.
  replay::Obstructed obstruction_;
  Interest saved_ = Interest::none;
  std::chrono::duration<double> time_spent_{};
};

}  // namespace warpsan::gpu
