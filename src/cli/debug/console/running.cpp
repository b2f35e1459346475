// The commands that move the program.
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "cli/debug/console/commands.h"
#include "cli/values.h"
#include "remote/outline.h"
#include "support/rewriting.h"

namespace warpsan::cli::debug {
namespace {

/// The session's streams, with what `<` and `>` ask for, until this goes.
class Redirections {
 public:
  explicit Redirections(Session& session) : session_(session), original_(session.streams) {}
  ~Redirections() {
    session_.streams = original_;
    for (const int file : opened_) close(file);
  }
  Redirections(const Redirections&) = delete;
  Redirections& operator=(const Redirections&) = delete;

  void open_file(std::string_view sign, const std::string& path) {
    if (sign != "<" && sign != ">" && sign != ">>") throw Failure("`{}` is not `<`, `>` or `>>`", sign);
    const int mode = sign == "<" ? O_RDONLY : O_WRONLY | O_CREAT | (sign == ">>" ? O_APPEND : O_TRUNC);
    const int file = open(path.c_str(), mode | O_CLOEXEC, 0666);
    if (file < 0) throw Failure("cannot open `{}`: {}", path, std::strerror(errno));
    (sign == "<" ? session_.streams.input : session_.streams.output) = opened_.emplace_back(file);
  }

 private:
  Session& session_;
  const Streams original_;
  std::vector<int> opened_;
};

}  // namespace

void run_program(Workspace& work, Words& words, bool stops_in_first_kernel) {
  std::vector<std::string> arguments;
  Redirections redirections(work.session);
  while (!words.empty()) {
    if (const std::string_view sign = words.take_any_of("<>"); !sign.empty()) {
      redirections.open_file(sign, words.take_argument("a file after its `<` or `>`"));
    } else {
      arguments.push_back(words.take_argument());
    }
  }
  if (!arguments.empty()) work.session.arguments = std::move(arguments);
  work.shown_findings.clear();
  work.shown_launch = {};
  show_stop(work, work.session.start(stops_in_first_kernel));
}

void continue_program(Workspace& work, Words& words) {
  const uint32_t count = words.empty() ? 1 : words.take_number("a count");
  words.finish();
  const Breakpoint* here = work.stop ? work.session.find_breakpoint(work.stop->breakpoint) : nullptr;
  if (count > 1 && here != nullptr) {
    Breakpoint changed = *here;
    changed.ignored = count - 1;
    work.session.change_breakpoint(changed);
  }
  show_stop(work, work.session.resume(Motion::proceed));
}

void step_by(Workspace& work, Words& words, Motion motion) {
  uint32_t count = words.empty() ? 1 : words.take_number("a count");
  words.finish();
  for (; count > 0; --count) {
    const Stop stop = work.session.resume(motion, work.focus);
    if (motion == Motion::other_side) work.shown_heading.clear();
    show_stop(work, stop);
    if (stop.reason != Stop::Reason::step) return;
    const report::Place place = work.session.place_of(work.session.instruction(work.focus.thread));
    if (motion == Motion::instruction || !place.has_line()) work.say("        {}", on_one_line(place.ptx));
  }
}

void run_until(Workspace& work, Words& words) {
  if (words.empty()) return step_by(work, words, Motion::until);
  show_stop(work, work.session.run_to(words.take_rest(), work.focus));
}

void rewind(Workspace& work, Words& words) {
  Focus focus{work.focus.thread};
  if (words.accept("block") || !words.empty()) focus.thread.block = words.take_position("block");
  words.finish();
  work.shown_heading.clear();
  show_stop(work, work.session.resume(Motion::rewind, focus));
}

void kill_program(Workspace& work, Words& words) {
  words.finish();
  if (!work.session.is_alive()) throw Failure("the program is not running");
  work.session.kill();
  follow(work, {.status = work.session.status()});
  work.say("The program has been killed.");
}

void set(Workspace& work, Words& words) {
  // gdb's scripts start with these, and there is nothing here for them to change.
  constexpr std::array kHarmless{"pagination", "confirm", "height", "width", "breakpoint"};
  if (words.accept("args")) {
    std::vector<std::string> arguments;
    while (!words.empty()) arguments.push_back(words.take_argument());
    work.session.arguments = std::move(arguments);
  } else if (words.accept("findings")) {
    work.session.stops_at_findings = parse_choice("`set findings`", words.take_rest(), {"on", "off"}) == 0;
  } else {
    const bool is_assignment = words.accept("var") || words.accept("variable");
    const std::string_view first = words.peek();
    const std::string text = words.take_rest("an assignment, as in `set var a[0] = 1`");
    if (text.find('=') != std::string::npos) return void(work.session.evaluate(text, work.focus));
    if (is_assignment || std::ranges::count(kHarmless, first) == 0)
      throw Failure("`set` takes `var X = EXPR`, `args ARGS`, or `findings on|off`");
  }
}

}  // namespace warpsan::cli::debug
