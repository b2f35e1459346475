// What the console's commands share: the session, what is selected in it, and how it is all written.
#pragma once

#include <fmt/format.h>

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "cli/debug/session.h"
#include "cli/failure.h"
#include "report/page.h"

namespace warpsan::cli::debug {

struct Workspace {
  Session& session;
  bool color = false;
  std::function<void(std::string_view)> write;
  /// Runs a line as if it had been typed.
  std::function<void(std::string_view)> execute;

  std::optional<Stop> stop;  ///< The last.
  uint64_t stops = 0;
  bool quits = false;
  Focus focus;
  std::string shown_heading;  ///< The frame and thread of the last line that was shown.
  LaneMask shown_lanes = 0;
  std::pair<uint64_t, bool> shown_launch;  ///< Its number, and whether it was a replay.
  std::set<std::string> shown_findings;

  report::Frame listed;  ///< Where `list` goes on.
  bool lists_around = false;
  std::map<unsigned, std::string> displays;
  unsigned last_display = 0;
  std::map<unsigned, std::vector<std::string>> scripts;  ///< For breakpoints.
  std::optional<unsigned> recording;                     ///< The breakpoint whose script is being typed.

  template <class... Arguments>
  void say(fmt::format_string<Arguments...> format, Arguments&&... arguments) const {
    say_in(report::Style::plain, fmt::format(format, std::forward<Arguments>(arguments)...));
  }
  /// Each line of it.
  void say_in(report::Style style, std::string_view text) const;

  /// Throws Failure unless the program is stopped in a kernel.
  const findings::LaunchInfo& launch() const;
  bool is_in_kernel() const { return session.is_alive() && stop && stop->launch; }
  uint64_t thread_number() const;
};

/// "3" in a shape of one dimension, else "(3,1,0)".
std::string position_in(Dim3 shape, Dim3 position);
/// "block 3, thread 37"
std::string name_of(const remote::ThreadId& thread, const findings::LaunchInfo& launch);
/// "sum at sum.cu:12"
std::string name_of(const report::Frame& frame);
/// With a capital and a full stop.
std::string sentence(std::string_view text);

// stops.cpp
/// Selects the stop's thread, and says nothing.
void follow(Workspace& work, const Stop& stop);
void show_stop(Workspace& work, const Stop& stop);
void show_launch(Workspace& work);
/// The selected thread, its frame and its line.
void show_focus(Workspace& work, std::string_view lead = "", LaneMask lanes = 0);
void show_line(Workspace& work, const report::Frame& frame, bool is_marked = false);
void show_display(Workspace& work, unsigned number);

}  // namespace warpsan::cli::debug
