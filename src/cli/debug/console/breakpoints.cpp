// The commands for breakpoints and watch points.
#include <algorithm>
#include <array>

#include "cli/debug/console/commands.h"
#include "report/wording.h"
#include "support/text.h"

namespace warpsan::cli::debug {
namespace {

constexpr std::string_view kNumber = "a breakpoint's number";

Breakpoint numbered(const Workspace& work, unsigned number) {
  const Breakpoint* found = work.session.find_breakpoint(number);
  if (found == nullptr) throw Failure("there is no breakpoint {}", number);
  return *found;
}

/// "2 4-6"; or all, for no words.
std::vector<Breakpoint> chosen(const Workspace& work, Words& words) {
  words.accept("breakpoints");
  if (words.empty()) return work.session.breakpoints();
  std::vector<Breakpoint> found;
  while (!words.empty()) {
    const std::vector<std::string_view> ends = split(words.take(), '-');
    const unsigned first = Words(ends.front()).take_number(kNumber), last = Words(ends.back()).take_number(kNumber);
    if (first == last) numbered(work, first);
    std::ranges::copy_if(work.session.breakpoints(), std::back_inserter(found), [&](const Breakpoint& each) {
      return each.number >= first && each.number <= last &&
             std::ranges::count(found, each.number, &Breakpoint::number) == 0;
    });
  }
  return found;
}

std::string here(Workspace& work) {
  if (!work.is_in_kernel()) throw Failure("this command needs a line, FILE:LINE or a function");
  const report::Frame frame = work.session.backtrace(work.focus.thread).at(work.focus.frame);
  return frame.line == 0 ? frame.function : fmt::format("{}:{}", frame.file, frame.line);
}

std::string describe(const Breakpoint& breakpoint) {
  constexpr std::array kWatched{"writes to ", "reads of ", "accesses to "};
  std::string text = breakpoint.place ? name_of(*breakpoint.place) : breakpoint.location;
  if (breakpoint.watched) text.insert(0, kWatched.at(static_cast<size_t>(*breakpoint.watched)));
  if (breakpoint.block) text += ", block " + position_in({}, *breakpoint.block);
  if (breakpoint.thread) text += ", thread " + position_in({}, *breakpoint.thread);
  if (!breakpoint.condition.empty()) text += ", if " + breakpoint.condition;
  if (!breakpoint.remark.empty())
    text += fmt::format(" ({}{})", breakpoint.watched ? "" : "pending: ", breakpoint.remark);
  return text;
}

std::string take_condition(Words& words) {
  std::string condition = words.accept("if") ? words.take_rest("a condition after `if`") : "";
  words.finish();
  return condition;
}

}  // namespace

void add_breakpoint(Workspace& work, Words& words, bool is_temporary) {
  Breakpoint wanted{.location = words.take_until({"if", "block", "thread"}), .is_temporary = is_temporary};
  if (wanted.location.empty()) wanted.location = here(work);
  while (words.peek() == "block" || words.peek() == "thread") {
    const bool is_block = words.accept("block") || !words.accept("thread");
    (is_block ? wanted.block : wanted.thread) = words.take_position(is_block ? "block" : "thread");
  }
  wanted.condition = take_condition(words);
  const Breakpoint& added = work.session.add_breakpoint(std::move(wanted));
  work.say("{} {}: {}", is_temporary ? "Temporary breakpoint" : "Breakpoint", added.number, describe(added));
}

void add_watch(Workspace& work, Words& words, remote::Watched what) {
  if (!words.accept("-l")) words.accept("-location");
  const std::string expression = Words(words.take_until({"if"})).take_rest("an expression");
  const Breakpoint& added = work.session.add_watch(expression, what, work.focus, take_condition(words));
  work.say("Watch point {}: {}", added.number, describe(added));
}

void delete_breakpoints(Workspace& work, Words& words) {
  for (const Breakpoint& each : chosen(work, words)) work.session.remove_breakpoint(each.number);
}

void clear_breakpoints(Workspace& work, Words& words) {
  const std::string location = words.empty() ? here(work) : words.take_rest();
  std::vector<Breakpoint> there = work.session.breakpoints();
  std::erase_if(there, [&](const Breakpoint& each) {
    if (each.watched || each.location == location || !each.place) return each.watched || each.location != location;
    const report::Frame place = work.session.find(location);
    return each.place->file != place.file || each.place->line != place.line;
  });
  if (there.empty()) throw Failure("there is no breakpoint at {}", location);
  for (const Breakpoint& each : there) {
    work.session.remove_breakpoint(each.number);
    work.say("Deleted breakpoint {}.", each.number);
  }
}

void enable_breakpoints(Workspace& work, Words& words, bool is_enabled) {
  for (Breakpoint& each : chosen(work, words)) {
    each.is_enabled = is_enabled;
    work.session.change_breakpoint(each);
  }
}

void set_condition(Workspace& work, Words& words) {
  Breakpoint changed = numbered(work, words.take_number(kNumber));
  changed.condition = words.take_rest();
  work.session.change_breakpoint(changed);
}

void ignore_hits(Workspace& work, Words& words) {
  Breakpoint changed = numbered(work, words.take_number(kNumber));
  changed.ignored = words.take_number("a count");
  words.finish();
  work.session.change_breakpoint(changed);
}

void record_script(Workspace& work, Words& words) {
  const auto& all = work.session.breakpoints();
  // The lines that follow are never run as they are typed, even after a mistake here.
  work.recording = 0;
  if (words.empty() && all.empty()) throw Failure("there is no breakpoint; the lines up to `end` are skipped");
  work.recording = words.empty() ? all.back().number : numbered(work, words.take_number(kNumber)).number;
  work.scripts[*work.recording].clear();
}

void list_breakpoints(Workspace& work, Words& /*words*/) {
  if (work.session.breakpoints().empty()) work.say("No breakpoints or watch points.");
  for (const Breakpoint& each : work.session.breakpoints()) {
    std::string text = fmt::format("{:<3} {}", each.number, describe(each));
    if (each.is_temporary) text += "; once";
    if (!each.is_enabled) text += "; disabled";
    if (each.hits != 0) text += "; hit " + report::counted(each.hits, "time");
    if (each.ignored != 0) text += fmt::format("; the next {} pass", each.ignored);
    for (const std::string& line : work.scripts[each.number]) text += "\n      " + line;
    work.say("{}", text);
  }
}

}  // namespace warpsan::cli::debug
