#include "cli/debug/dap/adapter.h"

#include <deque>
#include <map>
#include <utility>

#include "cli/debug/console.h"
#include "cli/debug/dap/arguments.h"
#include "cli/debug/dap/breakpoints.h"
#include "cli/debug/dap/launch.h"
#include "cli/debug/dap/listener.h"
#include "cli/debug/dap/view.h"
#include "cli/outputs.h"
#include "report/formats/text.h"
#include "support/text.h"

namespace warpsan::cli::debug::dap {
namespace {

using namespace std::chrono_literals;
using remote::Reason;

constexpr std::string_view kFindingsFilter = "findings";

Json capabilities() {
  const Json findings{{"filter", kFindingsFilter}, {"label", "warpsan's findings"}, {"default", true}};
  Json all{{"exceptionBreakpointFilters", Json::array({findings})}, {"completionTriggerCharacters", {".", ">", " "}}};
  for (const std::string_view feature :
       {"CompletionsRequest", "ConditionalBreakpoints", "ConfigurationDoneRequest", "DataBreakpoints",
        "EvaluateForHovers", "ExceptionInfoRequest", "FunctionBreakpoints", "HitConditionalBreakpoints",
        "SetExpression", "SetVariable", "SteppingGranularity", "TerminateRequest"})
    all[fmt::format("supports{}", feature)] = true;
  return all;
}

/// What the editor has launched.
struct Program {
  Program(const CommandLine& line, Positions positions)
      : outputs(line),
        session(line),
        console(session, false, [this](std::string_view lines) { console_text += lines; }),
        breakpoints(session, positions),
        view(session, positions) {}

  const Outputs outputs;
  Session session;
  std::string console_text;
  Console console;
  Breakpoints breakpoints;
  View view;
};

class Adapter {
 public:
  explicit Adapter(const CommandLine& line) : line_(line) {}

  int serve() {
    while (!is_done_) {
      if (!deferred_.empty()) {
        const Request request = std::move(deferred_.front());
        deferred_.pop_front();
        handle(request);
      } else if (const std::optional<Request> request = connection_.receive(interruption_ ? 0ms : 200ms)) {
        handle(*request);
      } else if (connection_.is_closed()) {
        break;
      } else if (std::exchange(interruption_, std::nullopt)) {
        run([this] { return program_->session.resume(Motion::proceed); }, false);
      }
    }
    end();
    return 0;
  }

 private:
  using Handler = std::function<Json(Adapter&, const Json&)>;
  static const std::map<std::string_view, Handler>& handlers();

  void handle(const Request& request) {
    try {
      const auto handler = handlers().find(request.command);
      if (handler == handlers().end()) throw Failure("warpsan does not support the request `{}`", request.command);
      connection_.respond(request, handler->second(*this, request.arguments));
    } catch (const std::exception& failure) {
      afterwards_ = nullptr;
      connection_.forward_output();
      connection_.refuse(request, failure.what());
    }
    if (afterwards_) std::exchange(afterwards_, nullptr)();
  }

  Program& program() {
    if (has_ended_) throw Failure("the program has ended");
    if (!program_) throw Failure("no program has been launched");
    return *program_;
  }

  bool is_stopped() const { return stop_ && !interruption_; }

  Program& stopped() {
    if (!is_stopped()) throw Failure("the program is not stopped");
    return *program_;
  }

  // Running.

  /// Makes a call that takes long. Requests wait for its end, and some hasten that.
  auto listening(const auto& call, bool may_break_off = false) {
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
  void run(const std::function<Stop()>& move, bool is_step) try {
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

  void tell_of_stop(std::string_view reason, const std::optional<remote::ThreadId>& thread,
                    Json body = Json::object()) {
    body.update({{"reason", reason}, {"threadId", program_->view.number_of(thread)}, {"allThreadsStopped", true}});
    connection_.notify("stopped", std::move(body));
  }

  std::string_view reason_for(const Stop& stop) const {
    static const std::map<Reason, std::string_view> kReasons{{Reason::breakpoint, "breakpoint"},
                                                             {Reason::watch, "data breakpoint"},
                                                             {Reason::finding, "exception"},
                                                             {Reason::interrupt, "pause"},
                                                             {Reason::step, "step"}};
    return stops_on_entry_ && !stop_ && stop.reason != Reason::finding ? "entry" : kReasons.at(stop.reason);
  }

  std::string words_on(const Stop& stop) {
    std::string text;
    for (const std::string& remark : stop.remarks) text += remark + '\n';
    report::Sources& sources = program_->session.sources();
    if (stop.reason == Reason::ended) return text + report::render_text(stop.report, sources, false);
    if (stop.reason == Reason::finding) return text + report::render_findings(stop.report, sources, false);
    if (!stop.old_value.empty()) text += fmt::format("Old value{} = {}\n", stop.element, stop.old_value);
    if (stop.value.empty()) return text;
    return text + fmt::format("Value{} = {}\n", stop.reason == Reason::watch ? stop.element : " returned", stop.value);
  }

  void announce(const Stop& stop, bool needs_words) {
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

  void end() {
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

  // Requests.

  Json initialize(const Json& arguments) {
    if (argument<std::string>(arguments, "pathFormat", "path") != "path")
      throw Failure("`pathFormat` must be \"path\"");
    positions_ = {argument(arguments, "linesStartAt1", true) ? 1U : 0U,
                  argument(arguments, "columnsStartAt1", true) ? 1U : 0U};
    return capabilities();
  }

  Json launch(const Json& arguments) {
    if (program_) throw Failure("a program has been launched already");
    is_debugging_ = !argument(arguments, "noDebug", false);
    stops_on_entry_ = argument(arguments, "stopOnEntry", false) && is_debugging_;
    launched_line_ = prepare_launch(line_, arguments);
    listening([&] { program_.emplace(launched_line_, positions_); });
    program_->session.stops_at_findings = is_debugging_;
    afterwards_ = [this] { connection_.notify("initialized"); };
    return nullptr;
  }

  Json start(const Json& /*arguments*/) {
    Session& session = program().session;
    if (std::exchange(has_started_, true)) throw Failure("the program has been started already");
    while (!is_debugging_ && !session.breakpoints().empty()) session.remove_breakpoint(session.breakpoints()[0].number);
    afterwards_ = [&] { run([&] { return session.start(stops_on_entry_); }, stops_on_entry_); };
    return nullptr;
  }

  Json choose_exceptions(const Json& arguments) {
    const auto filters = argument(arguments, "filters", std::vector<std::string>());
    program().session.stops_at_findings = is_debugging_ && std::ranges::count(filters, kFindingsFilter) != 0;
    return nullptr;
  }

  Json move(Motion motion, const Json& arguments) {
    const Focus focus = stopped().view.focus_of_thread(arguments);
    const bool is_fine = argument(arguments, "granularity", std::string()) == "instruction";
    if (is_fine && (motion == Motion::next || motion == Motion::step)) motion = Motion::instruction;
    afterwards_ = [=, this] {
      run([&] { return program_->session.resume(motion, focus); }, motion != Motion::proceed);
    };
    return motion == Motion::proceed ? Json{{"allThreadsContinued", true}} : Json();
  }

  Json pause(const Json& /*arguments*/) {
    if (const std::optional<Stop> stop = std::exchange(interruption_, std::nullopt)) {
      program_->console.follow(*stop);
      afterwards_ = [stop, this] { announce(*stop, true); };
    }
    return nullptr;
  }

  Json describe_finding(const Json& /*arguments*/) {
    report::Sources& sources = stopped().session.sources();
    if (stop_->report.diagnostics.empty()) throw Failure("the program has not stopped at a finding");
    const report::Diagnostic& finding = stop_->report.diagnostics[0];
    return {{"exceptionId", report::name_of(finding.kind)},
            {"description", finding.headline},
            {"breakMode", "always"},
            {"details", {{"stackTrace", report::render_findings(stop_->report, sources, false)}}}};
  }

  Json assign(const std::string& expression, const Focus& focus, const Json& arguments) {
    const auto value = argument<std::string>(arguments, "value");
    return stopped().view.evaluate(fmt::format("({}) = ({})", expression, value), focus, "value");
  }

  Json evaluate(const Json& arguments) {
    const std::string text(trimmed(argument<std::string>(arguments, "expression")));
    const bool is_typed = argument(arguments, "context", std::string()) == "repl";
    try {
      return stopped().view.evaluate(text, stopped().view.focus_of_frame(arguments), "result");
    } catch (const Failure& as_expression) {
      // A lone letter is far more often a variable that is out of scope than a wish to move the program.
      if (!is_typed || text.size() <= 1) throw;
      return execute(text, arguments, as_expression);
    }
  }

  Json execute(const std::string& command, const Json& arguments, const Failure& as_expression) {
    Program& launched = program();
    if (is_stopped()) launched.console.focus() = launched.view.focus_of_frame(arguments);
    const uint32_t thread_before = launched.view.number_of(launched.console.focus().thread);
    const Console::Outcome outcome = listening([&] { return launched.console.execute(command); });
    std::string text = std::exchange(launched.console_text, {});
    if (text.ends_with('\n')) text.pop_back();
    if (outcome.failed && !outcome.stop) {
      const bool is_command = !launched.console.complete(command.substr(0, command.find_first_of(" /"))).empty();
      throw Failure("{}", is_command ? text : as_expression.what());
    }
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
    return {{"result", text}, {"variablesReference", 0}};
  }

  Json complete(const Json& arguments) {
    const auto text = argument<std::string>(arguments, "text");
    const std::string typed = text.substr(0, argument<uint32_t>(arguments, "column") - positions_.first_column);
    std::vector<std::string> words;
    if (is_stopped() && stop_->thread) {
      program_->console.focus() = program_->view.focus_of_frame(arguments);
      words = program_->session.complete_expression(typed, program_->console.focus());
    }
    for (std::string& word : program().console.complete(typed)) {
      if (std::ranges::count(words, word) == 0) words.push_back(std::move(word));
    }
    Json targets = Json::array();
    for (const std::string& word : words) targets.push_back({{"label", word}});
    return {{"targets", targets}};
  }

  const CommandLine& line_;
  CommandLine launched_line_;
  Connection connection_;
  Positions positions_;
  std::optional<Program> program_;
  std::deque<Request> deferred_;
  std::function<void()> afterwards_;  ///< For when the response has been sent.
  std::optional<Stop> stop_;          ///< The last that the editor was told of.
  std::optional<Stop> interruption_;  ///< One that it was not told of.
  bool is_debugging_ = true, stops_on_entry_ = false, wants_pause_ = false;
  bool has_started_ = false, has_ended_ = false, is_done_ = false;
};

const std::map<std::string_view, Adapter::Handler>& Adapter::handlers() {
  using In = const Json&;
  const auto moving = [](Motion motion) { return [motion](Adapter& self, In in) { return self.move(motion, in); }; };
  const auto ending = [](bool disconnects) {
    return [disconnects](Adapter& self, In) {
      self.afterwards_ = [&self] { self.end(); };
      self.is_done_ = disconnects;
      return Json();
    };
  };
  static const std::map<std::string_view, Handler> kHandlers{
      {"initialize", &Adapter::initialize},
      {"launch", &Adapter::launch},
      {"configurationDone", &Adapter::start},
      {"terminate", ending(false)},
      {"disconnect", ending(true)},
      {"setBreakpoints", [](Adapter& self, In in) { return self.program().breakpoints.set_in_source(in); }},
      {"setFunctionBreakpoints", [](Adapter& self, In in) { return self.program().breakpoints.set_on_functions(in); }},
      {"setDataBreakpoints", [](Adapter& self, In in) { return self.program().breakpoints.set_on_data(in); }},
      {"dataBreakpointInfo",
       [](Adapter& self, In in) {
         const auto [expression, focus] = self.stopped().view.expression_of(in);
         return self.program_->breakpoints.offer_watch(expression, focus);
       }},
      {"setExceptionBreakpoints", &Adapter::choose_exceptions},
      {"continue", moving(Motion::proceed)},
      {"next", moving(Motion::next)},
      {"stepIn", moving(Motion::step)},
      {"stepOut", moving(Motion::finish)},
      {"pause", &Adapter::pause},
      {"threads",
       [](Adapter& self, In) { return self.is_stopped() ? self.program_->view.threads() : View::only_the_host(); }},
      {"stackTrace", [](Adapter& self, In in) { return self.stopped().view.stack_trace(in); }},
      {"scopes", [](Adapter& self, In in) { return self.stopped().view.scopes(in); }},
      {"variables", [](Adapter& self, In in) { return self.stopped().view.variables(in); }},
      {"exceptionInfo", &Adapter::describe_finding},
      {"evaluate", &Adapter::evaluate},
      {"completions", &Adapter::complete},
      {"setVariable",
       [](Adapter& self, In in) {
         const auto [expression, focus] = self.stopped().view.expression_of(in);
         return self.assign(expression, focus, in);
       }},
      {"setExpression",
       [](Adapter& self, In in) {
         return self.assign(argument<std::string>(in, "expression"), self.stopped().view.focus_of_frame(in), in);
       }},
  };
  return kHandlers;
}

}  // namespace

int serve(const CommandLine& line) { return Adapter(line).serve(); }

}  // namespace warpsan::cli::debug::dap
