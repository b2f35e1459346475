#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <optional>

#include "cli/debug/session.h"
#include "cli/debug/session/debugged_program.h"
#include "cli/debug/session/locations.h"
#include "cli/failure.h"
#include "report/causes.h"

namespace warpsan::cli::debug {

/// What has to be looked up anew in each run.
struct Names {
  std::map<findings::StackId, findings::HostStack> stacks;
  report::Symbolizer symbolizer{stacks};
};

struct Session::State {
  State(Session& of_session, const CommandLine& line)
      : session(of_session), target(line), settings(settings_of(line)) {}

  // Breakpoints
  Locations& known_code();
  Location parse(const std::string& text);
  std::string why_pending(const Location& location) const;
  Breakpoint& numbered(unsigned number);
  remote::Plan plan();
  void change_plan();

  // Running
  template <class Request>
  Request::Answer ask(Request request);
  void read_stacks() { names->stacks.merge(program->inbox().read().stacks); }
  report::Report report_on(const findings::Finding& finding);
  remote::Plan answer(const remote::WantsPlan& /*event*/) { return plan(); }
  std::vector<uint32_t> answer(const remote::NewKernel& event);
  bool answer(const remote::Hit& event);
  bool answer(const remote::Found& event);
  Stop take_stop(remote::Stopped stopped);
  Stop take_ending(Ending ending);
  Stop wait();
  void forget_run();

  Session& session;
  const Target target;
  const RunSettings settings;
  report::Sources sources;
  Locations locations;
  bool has_read_program = false;
  std::string current_file;

  std::vector<Breakpoint> breakpoints;
  std::map<unsigned, Location> wanted;  ///< By breakpoint.
  unsigned last_number = 0;
  std::optional<remote::Trigger> destination;  ///< Of `run_to`. It has the highest number of all.
  bool stops_in_next_kernel = false;
  uint64_t plan_version = 0;

  std::unique_ptr<Names> names = std::make_unique<Names>();
  std::optional<DebuggedProgram> program;
  std::atomic<bool> is_interrupted = false;
  remote::Stopped last_stop;
  report::Causes seen;
  size_t seen_count = 0;
  report::Report last_report;
  int status = 0;
};

template <class Request>
Request::Answer Session::State::ask(Request request) {
  if (!program) throw Failure("{}", kNotRunning);
  const remote::Link* link = program->speaker();
  if (link == nullptr) throw Failure("the program is in host code; to debug that, use `warpsan gdb`");
  try {
    link->send(remote::Request(std::move(request)));
    remote::Reply reply = link->receive_reply();
    if (!reply.error.empty()) throw Failure("{}", reply.error);
    return std::get<typename Request::Answer>(std::move(reply.answer));
  } catch (const remote::LinkLost&) {
    if constexpr (std::is_same_v<Request, remote::Resume>) return {};
    throw Failure("the process has ended; `continue` says how");
  }
}

}  // namespace warpsan::cli::debug
