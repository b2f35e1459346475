// How a checked process talks to the launcher. inbox.h is the other end.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "findings/finding.h"
#include "findings/messages.h"

namespace warpsan::findings {

/// Safe to use from any thread and after fork. What a call has sent is kept, however the process ends.
/// Sending the same message again only raises a counter.
class Channel {
 public:
  /// Connects on first use to the launcher that the environment names, and lasts through static destructors.
  /// With no launcher to hear the findings, it says so and ends the process.
  static Channel& instance();

  /// Connects to an Inbox. Throws std::system_error.
  explicit Channel(const std::string& address);
  ~Channel();
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;

  /// The caller's stack, across a signal handler too. warpsan's own frames are left out of reports.
  StackId capture_stack();
  StackId name_stack(const HostStack& stack);
  /// For a call that a kernel makes. A recursion has the stacks of its first round.
  StackId stack_in_kernel(const DeviceSite& site, StackId launch);

  FindingId report(const Finding& finding);
  void count_repeat(FindingId finding, uint64_t times = 1);
  void count_consequence(const Consequence& consequence);

  /// Until it is left, the findings of this process and of those that it starts belong to the scope.
  /// Its last two fields are filled in here.
  ScopeId enter(Scope scope);
  /// Also leaves those inside it. Says whether anything has happened there that may fail a test.
  bool leave(ScopeId scope);

  /// A remark that is no finding, as a lower-case sentence without a full stop. It is shown once.
  void note(const std::string& text);

  /// The process holds CUDA code or a CUDA runtime, and warpsan stands in for it.
  void mark_attached();
  /// The program has made a CUDA call of its own. Cheap enough for every call.
  void mark_used();
  /// A launch has gone to a real GPU.
  void count_gpu_launch();
  /// The launcher shows the first list of devices, and the union of the other lists.
  void describe(const Platform& platform);

  /// Set on Ctrl-C and --timeout. A running launch then has a moment to report where it is.
  const std::atomic<bool>& stop_requested() const;

  /// Where a launch says which block it has got to.
  std::atomic<uint64_t>& progress();

  /// Counts a launch as checked. Hold one while a kernel runs and until its findings are reported:
  /// if a stop was requested meanwhile, the destructor flushes the program's output and ends the process.
  class RunningLaunch {
   public:
    RunningLaunch(Channel& channel, std::string_view kernel, uint64_t blocks);
    ~RunningLaunch();
    RunningLaunch(const RunningLaunch&) = delete;
    RunningLaunch& operator=(const RunningLaunch&) = delete;

   private:
    Channel& channel_;
  };

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace warpsan::findings
