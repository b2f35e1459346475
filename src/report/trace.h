// --trace: a line for each call, written while the program runs.
#pragma once

#include <chrono>
#include <cstdio>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "findings/transport/feed.h"
#include "findings/transport/inbox.h"
#include "report/context.h"
#include "report/source/sources.h"
#include "report/source/symbolizer.h"

namespace warpsan::report {

/// A call's line is held until the call returns. If anything else happens first, or it takes long, the line is written
/// with `...` for its result, and another follows.
class TraceWriter final : public findings::Listener {
 public:
  TraceWriter(const findings::Inbox& inbox, std::FILE* file);

  void hear(findings::Observation observation) override;
  void rest() override;
  /// On a terminal, the program's own output should appear between the right lines. That is too slow for a long trace.
  bool wants_step() const override;
  /// Names the calls that never returned. Gives the errno of a write that failed, or 0.
  int finish();

 private:
  using Clock = std::chrono::steady_clock;

  struct OpenCall {
    std::string who, where, name, arguments;
    findings::StackId stack = 0;
    bool is_launch = false, has_run = false;
  };

  struct Thread {
    std::string label;
    std::vector<OpenCall> calls;  ///< A callback makes its calls within another.
  };

  struct KernelName {
    std::string name;
    std::vector<std::string> parameter_types;
  };

  Thread& thread_of(const findings::TraceEvent& event);
  void begin(const findings::TraceEvent& event);
  void describe_launch(OpenCall& call, const findings::TraceEvent& event);
  void start_kernel(const findings::TraceEvent& event);
  void end(const findings::TraceEvent& event);
  void write_held();
  void write_line(const OpenCall& call, std::string_view text);

  void learn_stack(findings::StackId stack);
  const std::string& where(const findings::TraceEvent& event);
  const KernelName& kernel_name(const std::string& symbol);
  std::string object_name(const findings::Object& object);
  std::string text_of(const findings::TracedValue& value, std::string_view type = {});
  std::string list(const std::vector<findings::TracedValue>& values, bool results);

  const findings::Inbox& inbox_;
  std::FILE* file_;
  const bool is_terminal_;
  int error_ = 0;
  uint64_t lines_ = 0;
  std::string unwritten_;

  std::map<int, std::pair<size_t, size_t>> processes_;  ///< By id: its number, and how many threads have called.
  std::map<std::pair<int, int>, Thread> threads_;
  Thread* holder_ = nullptr;  ///< Whose innermost call has not been written.
  Clock::time_point held_since_;

  std::map<findings::StackId, findings::HostStack> stacks_;
  Sources sources_;
  Symbolizer symbolizer_{stacks_};
  const std::optional<findings::LaunchInfo> no_launch_;
  const Context context_{symbolizer_, sources_, no_launch_};
  std::map<std::pair<findings::StackId, bool>, std::string> places_;
  /// With the number of stacks that were known: calls that share a line can be told apart only once all have been made.
  std::unordered_map<findings::StackId, std::pair<std::string, size_t>> pointer_names_;
  std::unordered_map<std::string, KernelName> kernel_names_;
};

}  // namespace warpsan::report
