// Replays captures with every check on, and reports what it finds.
#pragma once

#include <memory>
#include <string>

#include "capture/capture.h"
#include "findings/options.h"
#include "findings/transport/channel.h"
#include "replay/obstacle.h"
#include "replay/programs.h"

namespace warpsan::replay {

struct Verdict {
  findings::FindingId fault_cause = 0;  ///< The finding that would make a GPU fault, if there is one.
  bool has_findings = false;
  Obstructed obstruction;
  std::string output;  ///< What the kernels printed.
};

/// Not safe to call from several threads at once.
class Replayer {
 public:
  Replayer(findings::Channel& channel, findings::Options options) : channel_(channel), options_(std::move(options)) {}

  /// Compares the results too, if the capture has the GPU's.
  Verdict replay(const capture::Capture& capture);

  /// Sends what is still to be said of a replay. `fault` is the finding of the GPU's fault, if it had one.
  void conclude(const Verdict& verdict, findings::FindingId fault, std::optional<findings::LaunchInfo> launch);

  Programs programs;

 private:
  struct Suspect;

  Verdict emulate(const capture::Capture& capture, std::vector<Suspect>& suspects);
  void clear_by_order(const capture::Capture& capture, std::vector<Suspect>& suspects);
  void report(const Suspect& suspect);

  findings::Channel& channel_;
  const findings::Options options_;
  uint64_t heap_suits_ = 0;                                  ///< The launch that may go on with the heap as it is.
  findings::FindingId first_error_ = 0, first_warning_ = 0;  ///< Of differences.
};

/// The kernel's, unless it is a graph of several steps.
std::optional<findings::LaunchInfo> launch_of(const capture::Capture& capture);

}  // namespace warpsan::replay
