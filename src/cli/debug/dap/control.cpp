#include "cli/debug/dap/control.h"

#include <algorithm>
#include <map>
#include <utility>

#include "cli/debug/dap/arguments.h"
#include "cli/debug/dap/launch.h"
#include "cli/debug/dap/listener.h"
#include "report/formats/text.h"

namespace warpsan::cli::debug::dap {

using namespace std::chrono_literals;
using remote::Reason;

std::optional<Request> Control::next_request() {
  while (!is_done_) {
    if (!deferred_.empty()) {
      Request request = std::move(deferred_.front());
      deferred_.pop_front();
      return request;
    }
    if (std::optional<Request> request = connection_.receive(interruption_ ? 0ms : 200ms)) return request;
    if (connection_.is_closed()) break;
    if (std::exchange(interruption_, std::nullopt))
      run([this] { return program_->session.resume(Motion::proceed); }, false);
  }
  return std::nullopt;
}

void Control::answer(const Request& request, const std::function<Json()>& body) {
  try {
    connection_.respond(request, body());
  } catch (const std::exception& failure) {
    afterwards_ = nullptr;
    connection_.forward_output();
    connection_.refuse(request, failure.what());
  }
  if (afterwards_) std::exchange(afterwards_, nullptr)();
}

Program& Control::program() {
  if (has_ended_) throw Failure("the program has ended");
  if (!program_) throw Failure("no program has been launched");
  return *program_;
}

Program& Control::stopped() {
  if (!is_stopped()) throw Failure("the program is not stopped");
  return *program_;
}

/// Makes a call that takes long. Requests wait for its end, and some hasten that.
auto Control::listening(const auto& call, bool may_break_off) {
  bool interrupts = false;
  const bool can_interrupt = program_.has_value();
  const Listener listener(connection_, [&](std::optional<Request> request) {
    const std::string command = request ? request->command : "";
    if (command == "threads") {
      connection_.respond(*request, View::only_the_host());
    } else if (command == "pause") {
      interrupts = wants_pause_ = true;
      connection_.respond(*request, nullptr);
    } else if (request) {
      interrupts |= may_break_off || command == "disconnect" || command == "terminate";
      deferred_.push_back(std::move(*request));
    }
    // Again and again, since one that comes before the program moves may be lost.
    if (can_interrupt && (interrupts || connection_.is_closed())) program_->session.interrupt();
  });
  return call();
}

/// To change breakpoints, a program that runs freely is stopped and resumed, and the editor is not told.
void Control::run(const std::function<Stop()>& move, bool is_step) try {
  wants_pause_ = false;
  const Stop stop = listening(move, !is_step);
  if (stop.reason == Reason::interrupt && !wants_pause_ && !is_step && !stop.must_quit) {
    interruption_ = stop;
    const auto sets_breakpoints = [](const Request& request) { return request.command.ends_with("Breakpoints"); };
    if (std::ranges::any_of(deferred_, sets_breakpoints)) connection_.print("console", words_on(stop));
  } else {
    program_->console.follow(stop);
    announce(stop, true);
  }
} catch (const std::exception& failure) {
  connection_.print("important", fmt::format("{}\n", failure.what()));
  if (stop_ && program_->session.is_alive()) {
    tell_of_stop("step", stop_->thread);
  } else {
    end();
  }
}

void Control::tell_of_stop(std::string_view reason, const std::optional<remote::ThreadId>& thread, Json body) {
  body.update({{"reason", reason}, {"threadId", program_->view.number_of(thread)}, {"allThreadsStopped", true}});
  connection_.notify("stopped", std::move(body));
}

std::string_view Control::reason_for(const Stop& stop) const {
  static const std::map<Reason, std::string_view> kReasons{{Reason::breakpoint, "breakpoint"},
                                                           {Reason::watch, "data breakpoint"},
                                                           {Reason::finding, "exception"},
                                                           {Reason::interrupt, "pause"},
                                                           {Reason::step, "step"}};
  return stops_on_entry_ && !stop_ && stop.reason != Reason::finding ? "entry" : kReasons.at(stop.reason);
}

std::string Control::words_on(const Stop& stop) {
  std::string text;
  for (const std::string& remark : stop.remarks) text += remark + '\n';
  report::Sources& sources = program_->session.sources();
  if (stop.reason == Reason::ended) return text + report::render_text(stop.report, sources, false);
  if (stop.reason == Reason::finding) return text + report::render_findings(stop.report, sources, false);
  if (!stop.old_value.empty()) text += fmt::format("Old value{} = {}\n", stop.element, stop.old_value);
  if (stop.value.empty()) return text;
  return text + fmt::format("Value{} = {}\n", stop.reason == Reason::watch ? stop.element : " returned", stop.value);
}

void Control::announce(const Stop& stop, bool needs_words) {
  is_done_ = is_done_ || stop.must_quit;
  connection_.forward_output();
  if (needs_words) connection_.print("console", words_on(stop));
  if (stop.reason == Reason::ended) {
    connection_.notify("exited", {{"exitCode", stop.status}});
    return end();
  }
  for (Json& news : program_->breakpoints.take_news()) connection_.notify("breakpoint", std::move(news));
  Json details = Json::object();
  if (stop.breakpoint != 0) details["hitBreakpointIds"] = {stop.breakpoint};
  if (!stop.report.diagnostics.empty()) details["text"] = stop.report.diagnostics[0].headline;
  const std::string_view reason = reason_for(stop);
  stop_ = stop;
  program_->view.move_to(stop);
  tell_of_stop(reason, stop.thread, std::move(details));
}

void Control::end() {
  stop_.reset();
  interruption_.reset();
  if (std::exchange(has_ended_, true)) return;
  if (program_) {
    Session& session = program_->session;
    session.kill();
    report::Report report = session.last_report();
    const size_t failures = report.failures.size();
    program_->outputs.write(report, session.sources(), session.status());
    if (report.failures.size() != failures) connection_.print("important", report.failures.back() + '\n');
  }
  connection_.notify("terminated");
}

void Control::launch(const CommandLine& own, const Json& arguments, Positions positions) {
  if (program_) throw Failure("a program has been launched already");
  is_debugging_ = !argument(arguments, "noDebug", false);
  stops_on_entry_ = argument(arguments, "stopOnEntry", false) && is_debugging_;
  launched_line_ = prepare_launch(own, arguments);
  listening([&] { program_.emplace(launched_line_, positions); });
  program_->session.stops_at_findings = is_debugging_;
  afterwards_ = [this] { connection_.notify("initialized"); };
}

void Control::start() {
  Session& session = program().session;
  if (std::exchange(has_started_, true)) throw Failure("the program has been started already");
  while (!is_debugging_ && !session.breakpoints().empty()) session.remove_breakpoint(session.breakpoints()[0].number);
  afterwards_ = [&] { run([&] { return session.start(stops_on_entry_); }, stops_on_entry_); };
}

void Control::move(Motion motion, const Focus& focus) {
  afterwards_ = [=, this] { run([&] { return program_->session.resume(motion, focus); }, motion != Motion::proceed); };
}

void Control::pause() {
  if (const std::optional<Stop> stop = std::exchange(interruption_, std::nullopt)) {
    program_->console.follow(*stop);
    afterwards_ = [stop, this] { announce(*stop, true); };
  }
}

void Control::terminate(bool disconnects) {
  afterwards_ = [this] { end(); };
  is_done_ = disconnects;
}

Console::Outcome Control::execute(const std::string& command) {
  Program& launched = program();
  const uint32_t thread_before = launched.view.number_of(launched.console.focus().thread);
  Console::Outcome outcome = listening([&] { return launched.console.execute(command); });
  afterwards_ = [=, this, &launched] {
    const remote::ThreadId thread = launched.console.focus().thread;
    if (outcome.stop) {
      interruption_.reset();
      announce(*outcome.stop, false);
    } else if (outcome.quits || (stop_ && !launched.session.is_alive())) {
      end();
    } else if (is_stopped() && launched.view.number_of(thread) != thread_before) {
      launched.view.centre_on(thread);
      tell_of_stop("goto", thread);
    }
  };
  return outcome;
}

}  // namespace warpsan::cli::debug::dap
