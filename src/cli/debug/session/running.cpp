// Starts the program, answers it while it runs, and says why it has stopped.
#include <algorithm>

#include "cli/debug/session/state.h"
#include "report/python/frameworks.h"

namespace warpsan::cli::debug {

using remote::Reason;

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
    const report::Place place = session.place_of(ask(remote::Backtrace{*stop.thread}));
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

}  // namespace warpsan::cli::debug
