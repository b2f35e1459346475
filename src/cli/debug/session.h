// A program under the debugger, for any front end: it prints nothing, and reads no input.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/run/run.h"
#include "remote/state.h"
#include "report/report.h"

namespace warpsan::cli::debug {

using remote::Focus;
using remote::Motion;

inline constexpr std::string_view kNotRunning = "the program is not running; `run` or `start` starts it";

/// A watch point is one too.
struct Breakpoint {
  unsigned number = 0;
  std::string location;  ///< As typed: "24", "sum.cu:24" or "sum"; or the expression that is watched.
  std::string condition;
  std::optional<Dim3> block, thread;
  uint64_t ignored = 0;  ///< So many more hits pass without a stop.
  bool is_temporary = false, is_enabled = true;

  // The session fills these in.
  std::optional<remote::Watched> watched;
  std::optional<report::Frame> place;  ///< Nothing while it is pending.
  std::string remark;                  ///< Why it is pending, or what a watch point is on.
  uint64_t hits = 0;
};

/// Why the program no longer runs.
struct Stop {
  using Reason = remote::Reason;

  Reason reason = Reason::ended;
  std::optional<remote::ThreadId> thread;  ///< Nothing in host code.
  uint32_t frame = 0;  ///< The one to show, past those of library code and of calls that were stepped over.
  LaneMask lanes = 0;  ///< Those of its warp that have stopped for the same reason.
  std::optional<findings::LaunchInfo> launch;
  uint64_t launch_number = 0;  ///< From 1, in its process.
  bool is_replay = false;      ///< The launch has ended, and is being run again to show a finding.
  unsigned breakpoint = 0;
  std::string element;               ///< "[3]", if an array is watched.
  std::string old_value, value;      ///< Of what is watched; or the second is what a finished function returned.
  std::vector<std::string> remarks;  ///< Sentences, such as what went wrong with a condition.
  /// The finding alone; or the whole report, once the program has ended.
  report::Report report;
  int status = 0;          ///< warpsan's own, once the program has ended.
  bool must_quit = false;  ///< warpsan itself has been told to end.
};

/// The program's standard streams.
struct Streams {
  int input = 0, output = 1, error = 2;
};

/// All but `interrupt` is for one thread at a time. Whatever cannot be done throws Failure, and changes nothing.
class Session {
 public:
  /// Builds the program if it is source, and does not start it. Make it before any thread, which must not take the
  /// signals that ProcessTree waits for.
  explicit Session(const CommandLine& line);
  /// Kills the program.
  ~Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  Streams streams;
  std::vector<std::string> arguments;  ///< For the next start.
  bool stops_at_findings = true;

  // These return when the program has stopped or ended. SIGINT interrupts them.

  /// Kills the program first, if it is alive.
  Stop start(bool stops_in_first_kernel = false);
  /// Steps move the warp of the focus, and others only while it waits for them.
  Stop resume(Motion motion, const Focus& focus = {});
  /// Until the thread reaches the location, or leaves the frame.
  Stop run_to(const std::string& location, const Focus& focus);
  /// From any thread.
  void interrupt();
  void kill();
  bool is_alive() const;
  /// What warpsan exits with: that of the last run, or for one that is cut short, whether it has found errors.
  int status() const;
  /// Of the last run that has ended or been killed.
  const report::Report& last_report() const;

  /// A bare line is in the file of the last stop, or else in that of the program's first kernel.
  const Breakpoint& add_breakpoint(Breakpoint wanted);
  /// Of shared or global memory. One on shared memory ends with its block, and all end with the run.
  const Breakpoint& add_watch(const std::string& expression, remote::Watched what, const Focus& focus,
                              const std::string& condition = "");
  /// Takes its condition, `ignored` and `is_enabled`.
  void change_breakpoint(const Breakpoint& changed);
  void remove_breakpoint(unsigned number);
  const std::vector<Breakpoint>& breakpoints() const;
  /// Null if there is none.
  const Breakpoint* find_breakpoint(unsigned number) const;

  // While it is stopped. A block that has not started is started, out of turn, when one of its threads is asked about.

  /// Innermost first. After the kernel, which `is_launched`, come the host's frames, which have no variables.
  /// In host code there are only those, and the thread does not matter.
  std::vector<report::Frame> backtrace(const remote::ThreadId& thread);
  /// The one that the thread runs next.
  findings::DeviceSite instruction(const remote::ThreadId& thread);
  std::vector<remote::BlockRange> blocks();
  /// All the block's lanes, in rising order of their warps.
  std::vector<remote::LaneGroup> lane_groups(Dim3 block);

  /// The expression may start with a format, as in "/x mask". A result that is kept gets a number, for `$1`.
  remote::Variable evaluate(std::string_view expression, const Focus& focus, bool keeps = false);
  std::vector<remote::Variable> variables(remote::VariableKind kind, const Focus& focus);
  std::vector<remote::Variable> children(uint32_t handle, uint64_t first, uint64_t count);
  /// In each lane of the focus's warp.
  std::vector<remote::LaneValues> evaluate_in_lanes(std::string_view expression, const Focus& focus);
  /// gdb's `x`, from "/8xw pointer".
  std::string examine(std::string_view expression, const Focus& focus);
  /// gdb's `whatis` and `ptype`.
  std::string name_type(std::string_view expression, const Focus& focus);
  std::string define_type(std::string_view expression, const Focus& focus);
  /// The PTX around the frame's instruction, which is marked.
  std::string disassemble(const Focus& focus);
  remote::History history(std::string_view expression, const Focus& focus);
  std::vector<std::string> complete_expression(std::string_view text, const Focus& focus);

  // At any time.

  /// The kernels, device functions and source files that are known so far.
  std::vector<std::string> functions();
  std::vector<std::string> files();
  /// Where a location is, whether there is device code or not.
  report::Frame find(const std::string& location);
  report::Frame frame_of(const findings::DeviceFrame& frame);
  report::Place place_of(const findings::DeviceSite& site);
  report::Place place_of(findings::StackId stack);
  report::Sources& sources();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace warpsan::cli::debug
