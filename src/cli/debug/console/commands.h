// To add a command, add its row in commands.cpp. Its abbreviations, help and completion follow from that.
#pragma once

#include <span>
#include <string_view>

#include "cli/debug/console/words.h"
#include "cli/debug/console/workspace.h"

namespace warpsan::cli::debug {

struct Command {
  /// What Tab completes after it.
  enum class Takes : uint8_t { other, location, expression, command, topic };

  std::string_view names;  ///< With spaces between. The first may be cut short wherever that leaves no doubt.
  std::string_view operands, summary;
  void (*run)(Workspace& work, Words& words);
  Takes takes = Takes::other;
  bool repeats = false;  ///< On an empty line.

  std::string_view name() const { return names.substr(0, names.find(' ')); }
};

std::span<const Command> commands();
/// Those of `info`.
std::span<const Command> topics();
/// Throws Failure.
const Command& find_command(std::span<const Command> among, std::string_view word);

// running.cpp
void run_program(Workspace& work, Words& words, bool stops_in_first_kernel);
void continue_program(Workspace& work, Words& words);
void step_by(Workspace& work, Words& words, Motion motion);
void run_until(Workspace& work, Words& words);
void rewind(Workspace& work, Words& words);
void kill_program(Workspace& work, Words& words);
void set(Workspace& work, Words& words);

// breakpoints.cpp
void add_breakpoint(Workspace& work, Words& words, bool is_temporary);
void add_watch(Workspace& work, Words& words, remote::Watched what);
void delete_breakpoints(Workspace& work, Words& words);
void clear_breakpoints(Workspace& work, Words& words);
void enable_breakpoints(Workspace& work, Words& words, bool is_enabled);
void set_condition(Workspace& work, Words& words);
void ignore_hits(Workspace& work, Words& words);
void record_script(Workspace& work, Words& words);
void list_breakpoints(Workspace& work, Words& words);

// threads.cpp
/// `first` is "block", "warp", "lane" or "thread", or empty if the words start with that.
void select_thread(Workspace& work, Words& words, std::string_view first);
void list_blocks(Workspace& work, Words& words);
void list_warps(Workspace& work, Words& words);
void list_lanes(Workspace& work, Words& words);

// frames.cpp
void backtrace(Workspace& work, Words& words);
/// By number if `direction` is 0, else up or down.
void select_frame(Workspace& work, Words& words, int direction);
void list_source(Workspace& work, Words& words);

// data.cpp
void print(Workspace& work, Words& words);
void print_in_lanes(Workspace& work, Words& words);
void list_variables(Workspace& work, Words& words, remote::VariableKind kind);
void add_display(Workspace& work, Words& words);
void remove_displays(Workspace& work, Words& words);
void who_wrote(Workspace& work, Words& words);

}  // namespace warpsan::cli::debug
