// Moves the program that the editor has launched, and tells the editor where it stops.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>

#include "cli/debug/console.h"
#include "cli/debug/dap/breakpoints.h"
#include "cli/debug/dap/connection.h"
#include "cli/debug/dap/view.h"
#include "cli/outputs.h"

namespace warpsan::cli::debug::dap {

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

class Control {
 public:
  /// Meanwhile the program runs, if it should. Nothing once the editor has gone.
  std::optional<Request> next_request();
  /// Responds with the body, or with what that throws. Only then does the program move as the body has asked.
  void answer(const Request& request, const std::function<Json()>& body);
  /// Kills the program, and writes its reports.
  void end();

  // For those bodies. What cannot be done throws Failure.
  void launch(const CommandLine& own, const Json& arguments, Positions positions);
  void start();
  void stop_at_findings(bool is_wanted) { program().session.stops_at_findings = is_debugging_ && is_wanted; }
  void move(Motion motion, const Focus& focus);
  void pause();
  void terminate(bool disconnects);
  /// One of the console's commands, which may move the program or select another thread.
  Console::Outcome execute(const std::string& command);

  Program& program();
  /// The same, if it is stopped.
  Program& stopped();
  bool is_stopped() const { return stop_ && !interruption_; }
  /// If it is.
  const Stop& stop() const { return *stop_; }

 private:
  auto listening(const auto& call, bool may_break_off = false);
  void run(const std::function<Stop()>& move, bool is_step);
  void announce(const Stop& stop, bool needs_words);
  void tell_of_stop(std::string_view reason, const std::optional<remote::ThreadId>& thread, Json body = Json::object());
  std::string_view reason_for(const Stop& stop) const;
  std::string words_on(const Stop& stop);

  CommandLine launched_line_;
  Connection connection_;
  std::optional<Program> program_;
  std::deque<Request> deferred_;
  std::function<void()> afterwards_;  ///< For when the response has been sent.
  std::optional<Stop> stop_;          ///< The last that the editor was told of.
  std::optional<Stop> interruption_;  ///< One that it was not told of.
  bool is_debugging_ = true, stops_on_entry_ = false, wants_pause_ = false;
  bool has_started_ = false, has_ended_ = false, is_done_ = false;
};

}  // namespace warpsan::cli::debug::dap
