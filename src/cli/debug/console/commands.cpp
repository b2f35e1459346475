#include "cli/debug/console/commands.h"

#include <algorithm>
#include <array>

#include "cli/files.h"
#include "report/wording.h"
#include "support/nearest.h"
#include "support/text.h"

namespace warpsan::cli::debug {
namespace {

using remote::VariableKind;
using remote::Watched;
using enum Command::Takes;

constexpr bool kRepeats = true;

template <auto kFunction, auto kArgument>
void with(Workspace& work, Words& words) {
  kFunction(work, words, kArgument);
}

template <std::string (Session::*kAsk)(std::string_view, const Focus&)>
void show(Workspace& work, Words& words) {
  work.say("{}", (work.session.*kAsk)(words.take_rest("an expression"), work.focus));
}

void describe(Workspace& work, const Command& command, std::string_view before) {
  const std::string synopsis = fmt::format("{}{} {}", before, command.name(), command.operands);
  const std::string_view aliases = trimmed(command.names.substr(command.name().size()));
  constexpr size_t kColumn = 30;
  work.say("  {:<{}}{}{}{}", synopsis, kColumn, synopsis.size() < kColumn ? "" : "\n" + std::string(kColumn + 2, ' '),
           command.summary, aliases.empty() ? "" : fmt::format(" ({})", fmt::join(split(aliases, ' '), ", ")));
}

void list_topics(Workspace& work) {
  for (const Command& each : topics()) describe(work, each, "info ");
}

void info(Workspace& work, Words& words) {
  words.accept("cuda");
  if (words.empty()) return list_topics(work);
  find_command(topics(), words.take()).run(work, words);
}

void help(Workspace& work, Words& words) {
  if (words.empty()) {
    for (const Command& each : commands()) describe(work, each, "");
    return work.say("A LOCATION is a line, FILE:LINE or a function. A block or thread is 3, or (3,1,0).");
  }
  const Command& command = find_command(commands(), words.take());
  command.run == info ? list_topics(work) : describe(work, command, "");
}

void source(Workspace& work, Words& words) {
  const std::string text = read_settings_file(words.take_rest("a file"));
  for (const std::string_view line : split(text, '\n')) {
    if (!work.quits) work.execute(line);
  }
}

void echo(Workspace& work, Words& words) {
  const std::string text = words.take_rest();
  work.say("{}", text.ends_with("\\n") ? text.substr(0, text.size() - 2) : text);
}

void list_functions(Workspace& work, Words& words) {
  const std::string part = words.take_rest();
  for (const std::string& name : work.session.functions()) {
    if (name.find(part) != std::string::npos) work.say("{}", name);
  }
}

constexpr std::string_view kWhere = "LOCATION [block B] [thread T] [if EXPR]";

constexpr auto kCommands = std::to_array<Command>({
    {"run r", "[ARGS] [< FILE]", "start the program, or start it again", with<run_program, false>},
    {"start", "[ARGS] [< FILE]", "the same, and stop in its first kernel", with<run_program, true>},
    {"continue c cont", "[N]", "go on; pass this breakpoint N - 1 times", continue_program, other, kRepeats},
    {"next n", "[N]", "move this warp to its next line", with<step_by, Motion::next>, other, kRepeats},
    {"step s", "[N]", "the same, and into calls", with<step_by, Motion::step>, other, kRepeats},
    {"stepi si nexti ni", "[N]", "move it by one PTX instruction", with<step_by, Motion::instruction>, other, kRepeats},
    {"finish fin", "", "move it out of this function", with<step_by, Motion::finish>, other, kRepeats},
    {"until u advance", "[LOCATION]", "move it there, or out of this loop", run_until, location, kRepeats},
    {"other", "", "go to a race's other side, or to an uninitialised value's", with<step_by, Motion::other_side>},
    {"rewind", "[block B]", "go back to the start of this block, or of that one", rewind},
    {"kill k", "", "end the program", kill_program},

    {"break b br", kWhere, "stop there", with<add_breakpoint, false>, location},
    {"tbreak", kWhere, "stop there once", with<add_breakpoint, true>, location},
    {"watch", "EXPR [if EXPR]", "stop after each write to it", with<add_watch, Watched::writes>, expression},
    {"rwatch", "EXPR [if EXPR]", "stop after each read", with<add_watch, Watched::reads>, expression},
    {"awatch", "EXPR [if EXPR]", "stop after either", with<add_watch, Watched::accesses>, expression},
    {"delete d", "[N...]", "remove those breakpoints, or all", delete_breakpoints},
    {"clear", "[LOCATION]", "remove the breakpoints there", clear_breakpoints, location},
    {"disable dis", "[N...]", "switch them off", with<enable_breakpoints, false>},
    {"enable", "[N...]", "switch them on", with<enable_breakpoints, true>},
    {"condition", "N [EXPR]", "change one's condition", set_condition, expression},
    {"ignore", "N COUNT", "let so many warps pass one", ignore_hits},
    {"commands", "[N]", "run the lines up to `end` whenever it stops", record_script},

    {"block", "B [thread T]", "select a block; it is started if need be",
     [](Workspace& work, Words& words) { select_thread(work, words, "block"); }},
    {"warp", "N [lane N]", "select a warp of this block",
     [](Workspace& work, Words& words) { select_thread(work, words, "warp"); }},
    {"lane", "N", "select a lane of this warp",
     [](Workspace& work, Words& words) { select_thread(work, words, "lane"); }},
    {"thread t", "T", "select a thread of this block",
     [](Workspace& work, Words& words) { select_thread(work, words, "thread"); }},
    {"cuda", "block B thread T", "the same, as cuda-gdb writes it",
     [](Workspace& work, Words& words) { select_thread(work, words, ""); }},
    {"backtrace bt where", "[full] [N]", "show this thread's calls, and its launch", backtrace},
    {"frame f", "[N]", "select one of them", with<select_frame, 0>},
    {"up", "[N]", "select its caller", with<select_frame, 1>, other, kRepeats},
    {"down", "[N]", "select its callee", with<select_frame, -1>, other, kRepeats},
    {"list l", "[LOCATION[,LINE]|-]", "show source", list_source, location, kRepeats},
    {"disassemble", "", "show the PTX here",
     [](Workspace& work, Words&) { work.say("{}", work.session.disassemble(work.focus)); }},

    {"print p call output", "[/FORMAT] EXPR", "show a value; `p a[0]@8` shows eight", print, expression},
    {"lanes", "[/FORMAT] EXPR", "show it in each lane of this warp", print_in_lanes, expression},
    {"who", "EXPR", "show which threads and lines last wrote it", who_wrote, expression},
    {"x", "[/FORMAT] ADDRESS", "show memory, as in `x/8fw pointer`", show<&Session::examine>, expression},
    {"whatis", "EXPR", "show its type", show<&Session::name_type>, expression},
    {"ptype", "EXPR", "the same, with its members", show<&Session::define_type>, expression},
    {"display", "[/FORMAT] EXPR", "show it at each stop", add_display, expression},
    {"undisplay", "[N...]", "stop doing so", remove_displays},
    {"info i", "TOPIC", "show warps, lanes, locals and more; `info` lists them", info, topic},
    {"set", "var X = EXPR|args ARGS|findings on|off", "change a value, the arguments, or whether findings stop it", set,
     expression},
    {"source", "FILE", "run the commands in a file", source},
    {"echo", "TEXT", "write it", echo},
    {"help h", "[COMMAND]", "show this", help, command},
    {"quit q exit", "", "end the program, and leave", [](Workspace& work, Words&) { work.quits = true; }},
});

constexpr auto kTopics = std::to_array<Command>({
    {"locals lo", "", "this frame's variables", with<list_variables, VariableKind::locals>},
    {"args", "", "its parameters", with<list_variables, VariableKind::parameters>},
    {"registers r", "[NAME...]", "its PTX registers", with<list_variables, VariableKind::registers>},
    {"variables globals", "", "the __device__, __constant__ and __shared__ ones",
     with<list_variables, VariableKind::globals>},
    {"kernel kernels", "", "this launch", [](Workspace& work, Words&) { show_launch(work); }},
    {"blocks", "", "which blocks have ended, are running, and are to come", list_blocks},
    {"warps threads", "", "where this block's warps are, and what they wait for", list_warps},
    {"lanes", "", "the same for this warp", list_lanes},
    {"breakpoints b watchpoints", "", "breakpoints and watch points", list_breakpoints},
    {"display", "", "what is shown at each stop", add_display},
    {"functions", "[PART]", "kernels and device functions", list_functions},
});

}  // namespace

std::span<const Command> commands() { return kCommands; }
std::span<const Command> topics() { return kTopics; }

const Command& find_command(std::span<const Command> among, std::string_view word) {
  const std::string typed = lower_case(word);
  std::vector<std::string> all, fitting;
  const Command* found = nullptr;
  for (const Command& command : among) {
    if (std::ranges::count(split(command.names, ' '), typed) != 0) return command;
    all.emplace_back(command.name());
    if (!command.name().starts_with(typed)) continue;
    fitting.push_back(fmt::format("`{}`", command.name()));
    found = &command;
  }
  if (fitting.size() == 1) return *found;
  if (!fitting.empty() && !typed.empty()) throw Failure("`{}` may be {}", word, report::listed(fitting, "or"));
  const bool is_topic = among.data() == kTopics.data();
  const std::vector<std::string> near = nearest_names(typed, all, 1);
  throw Failure("there is no command `{}{}`; {}", is_topic ? "info " : "", word,
                near.empty() ? fmt::format("`{}` lists them", is_topic ? "info" : "help")
                             : fmt::format("did you mean `{}`?", near.front()));
}

}  // namespace warpsan::cli::debug
