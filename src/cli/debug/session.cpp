#include "cli/debug/session.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "cli/debug/debugged_program.h"
#include "cli/debug/locations.h"
#include "cli/failure.h"
#include "report/causes.h"
#include "report/python/frameworks.h"
#include "report/wording.h"
#include "support/nearest.h"
#include "support/text.h"
#include "values/expression.h"

namespace warpsan::cli::debug {
namespace {

using remote::Reason;

void check_condition(const std::string& condition) try {
  if (!condition.empty() && values::Expression(condition).assigns())
    throw Failure("that condition assigns; to compare, write `==`");
} catch (const values::Error& error) {
  throw Failure("{}", error.what());
}

/// What has to be looked up anew in each run.
struct Names {
  std::map<findings::StackId, findings::HostStack> stacks;
  report::Symbolizer symbolizer{stacks};
};

}  // namespace

struct Session::State {
  State(Session& of_session, const CommandLine& line)
      : session(of_session), target(line), settings(settings_of(line)) {}

  // Breakpoints
  Locations& known_code();
  Location parse(const std::string& text);
  std::string why_pending(const Location& location);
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

Locations& Session::State::known_code() {
  if (!std::exchange(has_read_program, true)) locations.read_program(target.program(), names->symbolizer);
  return locations;
}

Location Session::State::parse(const std::string& text) {
  Location location(text);
  if (location.line == 0 || !location.file.empty()) return location;
  location.file = current_file.empty() ? known_code().main_file() : current_file;
  if (!location.file.empty()) return location;
  if (!locations.has_lines()) throw Failure("the program has no source lines; build it with -G, or name a kernel");
  const auto script = std::ranges::find_if(session.arguments, [](auto& word) { return word.ends_with(".py"); });
  if (script == session.arguments.end()) throw Failure("no source file is known yet; write FILE:{}", location.line);
  location.file = *script;
  return location;
}

/// Throws Failure if no later code can match either.
std::string Session::State::why_pending(const Location& location) {
  if (location.function == "main")
    throw Failure("`main` is host code, which `warpsan gdb` debugs; `start` stops in the first kernel");
  if (location.line != 0 && locations.is_complete(location.file)) {
    throw Failure("line {} of {} is in no kernel or device function; for host code, use `warpsan gdb`", location.line,
                  report::short_path(location.file));
  }
  const bool lacks_file = !location.file.empty() && locations.path_of(location.file).empty();
  if (lacks_file && !locations.has_lines()) return "the program has no source lines; build it with -G";
  if (location.line != 0 && !lacks_file) return "no kernel that has been launched has that line";
  std::vector<std::string> known = lacks_file ? locations.files() : locations.function_names();
  for (std::string& name : known) name = lacks_file ? std::filesystem::path(name).filename().string() : name;
  const std::string& typed = lacks_file ? location.file : location.function;
  const std::vector<std::string> near = nearest_names(typed, known, 1);
  return fmt::format("no device code is known to be {} `{}`{}", lacks_file ? "in" : "called", typed,
                     near.empty() ? " yet" : fmt::format("; did you mean `{}`?", near.front()));
}

Breakpoint& Session::State::numbered(unsigned number) {
  const auto found = std::ranges::find(breakpoints, number, &Breakpoint::number);
  if (found == breakpoints.end()) throw Failure("there is no breakpoint {}", number);
  return *found;
}

remote::Plan Session::State::plan() {
  remote::Plan made{.version = plan_version, .last_number = last_number, .stops_in_next_kernel = stops_in_next_kernel};
  for (Breakpoint& each : breakpoints) {
    Locations::Match match = each.watched ? Locations::Match{} : locations.match(wanted.at(each.number));
    if (match.place && !each.place) std::tie(each.place, each.remark) = std::pair(match.place, "");
    made.triggers.push_back({each.number, each.is_enabled, std::move(match.lines), std::move(match.functions),
                             each.condition, each.block, each.thread});
  }
  if (destination) made.triggers.push_back(*destination);
  return made;
}

void Session::State::change_plan() {
  ++plan_version;
  if (program) program->announce_plan(plan_version);
}

template <class Request>
Request::Answer Session::State::ask(Request request) {
  if (!program) throw Failure("the program is not running; `run` or `start` starts it");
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

report::Report Session::State::report_on(const findings::Finding& finding) {
  read_stacks();
  findings::Transcript transcript;
  transcript.findings[1] = {finding};
  report::Report report = report::build_report(transcript, names->symbolizer, sources);
  report::suppress(report, settings.suppressions, sources);
  return report;
}

std::vector<uint32_t> Session::State::answer(const remote::NewKernel& event) {
  if (std::ranges::any_of(event.functions, report::python::is_saved_source, &remote::FunctionOutline::file))
    read_stacks();
  change_plan();
  return locations.add(event.functions, names->symbolizer);
}

bool Session::State::answer(const remote::Hit& event) {
  const auto hit = std::ranges::find(breakpoints, event.trigger, &Breakpoint::number);
  if (hit == breakpoints.end()) return destination && destination->number == event.trigger;
  ++hit->hits;
  if (hit->ignored == 0) return true;
  --hit->ignored;
  return false;
}

/// Once for each cause, as a report has them.
bool Session::State::answer(const remote::Found& event) {
  report::Report report = report_on(event.finding);
  if (report.diagnostics.empty() || seen.add(std::move(report.diagnostics.front())) != seen_count) return false;
  ++seen_count;
  return session.stops_at_findings;
}

Stop Session::State::take_stop(remote::Stopped stopped) {
  Stop stop{.reason = stopped.reason,
            .lanes = stopped.lanes,
            .launch = stopped.launch,
            .launch_number = stopped.launch_number,
            .is_replay = stopped.is_replay,
            .breakpoint = stopped.trigger,
            .element = stopped.element,
            .old_value = stopped.old_value,
            .value = stopped.value,
            .remarks = stopped.remarks};
  if (stopped.focus) std::tie(stop.thread, stop.frame) = std::pair(stopped.focus->thread, stopped.focus->frame);
  if (stopped.finding) stop.report = report_on(*stopped.finding);
  if (destination && destination->number == stop.breakpoint)
    std::tie(stop.reason, stop.breakpoint) = std::pair(Reason::step, 0);
  std::erase_if(breakpoints, [&](const Breakpoint& each) {
    const bool has_ended = std::ranges::count(stopped.ended_watches, each.number) != 0;
    if (has_ended) stop.remarks.push_back(fmt::format("watch point {} has gone with what it was on", each.number));
    return has_ended || (each.is_temporary && each.number == stop.breakpoint);
  });
  last_stop = std::move(stopped);
  stops_in_next_kernel = is_interrupted = false;
  destination.reset();
  change_plan();
  program->cancel_interrupt();
  if (stop.thread && stop.lanes != 0) {
    const report::Place place = names->symbolizer.place(ask(remote::Backtrace{*stop.thread}));
    if (place.has_line() && place.library_kernel.empty()) current_file = place.frames.front().file;
  }
  return stop;
}

void Session::State::forget_run() {
  program.reset();
  std::erase_if(breakpoints, [](const Breakpoint& each) { return each.watched.has_value(); });
  destination.reset();
  seen = {};
  seen_count = 0;
  is_interrupted = false;
}

Stop Session::State::take_ending(Ending ending) {
  Run run = conclude_run(target, settings, ending, program->inbox(), sources);
  forget_run();
  last_report = run.report;
  status = run.status;
  return {.report = std::move(run.report), .status = run.status, .must_quit = ending.cause == Ending::Cause::interrupt};
}

Stop Session::State::wait() {
  while (true) {
    auto news = program->wait(is_interrupted);
    if (const auto* ending = std::get_if<Ending>(&news)) return take_ending(*ending);
    auto* event = std::get_if<remote::Event>(&news);
    if (event == nullptr) return take_stop({.reason = Reason::interrupt});
    if (auto* stopped = std::get_if<remote::Stopped>(event)) return take_stop(std::move(*stopped));
    const auto reply = [&](const auto& each) -> remote::Reply {
      if constexpr (requires { answer(each); }) return {.answer = answer(each)};
      return {};
    };
    try {
      program->speaker()->send(std::visit(reply, *event));
    } catch (const remote::LinkLost&) {
      continue;  // Its ending is the next news.
    }
  }
}

Session::Session(const CommandLine& line) : state_(std::make_unique<State>(*this, line)) {
  ProcessTree::signal_descriptor();
  arguments.assign(state_->target.command().begin() + 1, state_->target.command().end());
}

Session::~Session() = default;

Stop Session::start(bool stops_in_first_kernel) {
  kill();
  State& state = *state_;
  for (Breakpoint& each : state.breakpoints) each.hits = 0;
  state.names = std::make_unique<Names>();
  state.stops_in_next_kernel = stops_in_first_kernel;
  state.program.emplace(state.target, state.settings, arguments, streams);
  state.change_plan();
  return state.wait();
}

Stop Session::resume(Motion motion, const Focus& focus) {
  State& state = *state_;
  // From host code, a step leads to the next kernel.
  if (state.program && !state.last_stop.launch && motion != Motion::other_side && motion != Motion::rewind) {
    state.stops_in_next_kernel = std::exchange(motion, Motion::proceed) != Motion::proceed;
    state.change_plan();
  }
  if (!state.program || state.program->speaker() != nullptr || motion != Motion::proceed)
    state.ask(remote::Resume{motion, focus});
  return state.wait();
}

Stop Session::run_to(const std::string& location, const Focus& focus) {
  State& state = *state_;
  const Location parsed = state.parse(location);
  Locations::Match match = state.known_code().match(parsed);
  if (!match.place) throw Failure("{}", state.why_pending(parsed));
  state.destination = {.number = UINT32_MAX, .lines = std::move(match.lines), .functions = std::move(match.functions)};
  if (state.last_stop.launch)
    std::tie(state.destination->block, state.destination->thread) = std::pair(focus.thread.block, focus.thread.thread);
  state.change_plan();
  try {
    return resume(state.last_stop.launch ? Motion::finish : Motion::proceed, focus);
  } catch (const Failure&) {
    state.destination.reset();
    throw;
  }
}

void Session::interrupt() { state_->is_interrupted = true; }

void Session::kill() {
  State& state = *state_;
  if (!state.program) return;
  const findings::Transcript transcript = state.program->inbox().read();
  state.last_report = {.diagnostics = state.seen.take(),
                       .failures = {"the program was killed from the debugger"},
                       .platform = transcript.platform,
                       .launches = transcript.launches,
                       .programs = {state.target.description()}};
  state.status = state.last_report.errors() != 0 ? kFoundErrorsStatus : 0;
  state.forget_run();
}

bool Session::is_alive() const { return state_->program.has_value(); }
int Session::status() const { return state_->status; }
const report::Report& Session::last_report() const { return state_->last_report; }

const Breakpoint& Session::add_breakpoint(Breakpoint wanted) {
  State& state = *state_;
  check_condition(wanted.condition);
  const Location location = state.parse(wanted.location);
  wanted.place = state.known_code().match(location).place;
  if (!wanted.place) wanted.remark = state.why_pending(location);
  wanted.number = ++state.last_number;
  state.wanted.emplace(wanted.number, location);
  state.change_plan();
  return state.breakpoints.emplace_back(std::move(wanted));
}

const Breakpoint& Session::add_watch(const std::string& expression, remote::Watched what, const Focus& focus,
                                     const std::string& condition) {
  State& state = *state_;
  check_condition(condition);
  std::string remark = state.ask(remote::AddWatch{{expression, focus}, state.last_number + 1, what});
  state.change_plan();
  return state.breakpoints.emplace_back(Breakpoint{.number = ++state.last_number,
                                                   .location = expression,
                                                   .condition = condition,
                                                   .watched = what,
                                                   .remark = std::move(remark)});
}

void Session::change_breakpoint(const Breakpoint& changed) {
  check_condition(changed.condition);
  Breakpoint& known = state_->numbered(changed.number);
  std::tie(known.condition, known.ignored, known.is_enabled) =
      std::tuple(changed.condition, changed.ignored, changed.is_enabled);
  state_->change_plan();
}

void Session::remove_breakpoint(unsigned number) {
  state_->numbered(number);
  std::erase_if(state_->breakpoints, [&](const Breakpoint& each) { return each.number == number; });
  state_->change_plan();
}

const std::vector<Breakpoint>& Session::breakpoints() const { return state_->breakpoints; }

std::vector<report::Frame> Session::backtrace(const remote::ThreadId& thread) {
  const remote::Stopped& stop = state_->last_stop;
  if (is_alive() && !stop.launch) return place_of(stop.host_stack).frames;
  std::vector<report::Frame> frames;
  for (const findings::DeviceFrame& frame : instruction(thread).frames) frames.push_back(frame_of(frame));
  frames.back().is_launched = true;
  if (stop.launch) std::ranges::copy(place_of(stop.launch->stack).frames, std::back_inserter(frames));
  return frames;
}

findings::DeviceSite Session::instruction(const remote::ThreadId& thread) {
  return state_->ask(remote::Backtrace{thread});
}
std::vector<remote::BlockRange> Session::blocks() { return state_->ask(remote::ListBlocks{}); }
std::vector<remote::LaneGroup> Session::lane_groups(Dim3 block) { return state_->ask(remote::ListLanes{block}); }

remote::Variable Session::evaluate(std::string_view expression, const Focus& focus, bool keeps) {
  const remote::Question question{std::string(expression), focus};
  return keeps ? state_->ask(remote::EvaluateAndKeep{question}) : state_->ask(remote::Evaluate{question});
}

std::vector<remote::Variable> Session::variables(remote::VariableKind kind, const Focus& focus) {
  return state_->ask(remote::ListVariables{kind, focus});
}

std::vector<remote::Variable> Session::children(uint32_t handle, uint64_t first, uint64_t count) {
  return state_->ask(remote::ListChildren{handle, first, count});
}

std::vector<remote::LaneValues> Session::evaluate_in_lanes(std::string_view expression, const Focus& focus) {
  return state_->ask(remote::EvaluateInLanes{{std::string(expression), focus}});
}

std::string Session::examine(std::string_view expression, const Focus& focus) {
  return state_->ask(remote::Examine{{std::string(expression), focus}});
}

std::string Session::name_type(std::string_view expression, const Focus& focus) {
  return state_->ask(remote::NameType{{std::string(expression), focus}});
}

std::string Session::define_type(std::string_view expression, const Focus& focus) {
  return state_->ask(remote::DefineType{{std::string(expression), focus}});
}

std::string Session::disassemble(const Focus& focus) { return state_->ask(remote::Disassemble{{"", focus}}); }

remote::History Session::history(std::string_view expression, const Focus& focus) {
  return state_->ask(remote::WhoWrote{{std::string(expression), focus}});
}

std::vector<std::string> Session::complete_expression(std::string_view text, const Focus& focus) {
  return state_->ask(remote::Complete{{std::string(text), focus}});
}

std::vector<std::string> Session::functions() { return state_->known_code().function_names(); }
std::vector<std::string> Session::files() { return state_->known_code().files(); }

report::Frame Session::find(const std::string& location) {
  State& state = *state_;
  const Location parsed = state.parse(location);
  if (parsed.line != 0) {
    const std::string path = state.known_code().path_of(parsed.file);
    return {.file = path.empty() ? parsed.file : path, .line = parsed.line};
  }
  if (const auto place = state.known_code().match(parsed).place) return *place;
  for (const std::string& file : files()) {
    const report::SourceFile& source = state.sources.file(file);
    uint32_t last = 1;
    while (source.has_line(last + 1)) ++last;
    if (const auto head = source.definition(parsed.function, last)) return {parsed.function, file, head->line};
  }
  throw Failure("no function `{}` is known", parsed.function);
}

report::Frame Session::frame_of(const findings::DeviceFrame& frame) {
  return place_of(findings::DeviceSite{{frame}}).frames.front();
}

report::Place Session::place_of(const findings::DeviceSite& site) { return state_->names->symbolizer.place(site); }

report::Place Session::place_of(findings::StackId stack) {
  if (is_alive() && stack != 0 && !state_->names->stacks.contains(stack)) state_->read_stacks();
  return state_->names->symbolizer.place(stack);
}

report::Sources& Session::sources() { return state_->sources; }

}  // namespace warpsan::cli::debug
