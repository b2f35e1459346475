// The commands for a thread's calls, and for source.
#include <algorithm>

#include "cli/debug/console/commands.h"
#include "report/wording.h"
#include "support/text.h"

namespace warpsan::cli::debug {
namespace {

constexpr uint32_t kListedLines = 10;
constexpr size_t kLongestArgument = 40;

bool is_on_device(const Workspace& work, const std::vector<report::Frame>& frames, uint32_t number) {
  return work.is_in_kernel() && std::none_of(frames.begin(), frames.begin() + number,
                                             [](const report::Frame& frame) { return frame.is_launched; });
}

void show_frame(Workspace& work, const std::vector<report::Frame>& frames, uint32_t number) {
  report::Frame frame = frames[number];
  if (is_on_device(work, frames, number) && (frame.line != 0 || frame.is_launched)) {
    std::vector<std::string> arguments;
    for (const auto& each : work.session.variables(remote::VariableKind::parameters, {work.focus.thread, number})) {
      // What a pointer points into is left to `print`.
      const std::string text = each.text.starts_with("0x") ? each.text.substr(0, each.text.find(' ')) : each.text;
      arguments.push_back(each.name + "=" + (text.size() > kLongestArgument ? "..." : text));
    }
    frame.function += fmt::format(" ({})", fmt::join(arguments, ", "));
  }
  work.say("#{:<2} {}{}", number, number > 0 && frames[number - 1].is_launched ? "launched from " : "", name_of(frame));
}

}  // namespace

void backtrace(Workspace& work, Words& words) {
  const bool is_full = words.accept("full");
  const uint32_t most = words.empty() ? UINT32_MAX : words.take_number("a number of frames");
  words.finish();
  const std::vector<report::Frame> frames = work.session.backtrace(work.focus.thread);
  if (frames.empty()) throw Failure("the program is in host code; to debug that, use `warpsan gdb`");
  for (uint32_t number = 0; number < std::min<size_t>(most, frames.size()); ++number) {
    show_frame(work, frames, number);
    if (!is_full || !is_on_device(work, frames, number)) continue;
    for (const auto& each : work.session.variables(remote::VariableKind::locals, {work.focus.thread, number}))
      work.say("        {} = {}", each.name, each.text);
  }
}

void select_frame(Workspace& work, Words& words, int direction) {
  const std::vector<report::Frame> frames = work.session.backtrace(work.focus.thread);
  const int64_t own = work.focus.frame, last = std::ssize(frames) - 1;
  const int64_t usual = direction == 0 ? own : 1;
  const int64_t given = words.empty() ? usual : words.take_number("a number");
  words.finish();
  if (direction > 0 && own >= last) throw Failure("this is the outermost frame");
  if (direction < 0 && own == 0) throw Failure("this is the innermost frame");
  if (direction == 0 && given > last) throw Failure("there is no frame {}", given);
  work.focus.frame = direction == 0 ? given : std::clamp<int64_t>(own + direction * given, 0, last);
  show_frame(work, frames, work.focus.frame);
  show_line(work, work.listed = frames[work.focus.frame]);
  work.lists_around = true;
}

void list_source(Workspace& work, Words& words) {
  const std::string text = words.take_rest();
  const size_t comma = text.find('<') == std::string::npos ? text.find(',') : std::string::npos;
  const std::optional<unsigned> last =
      comma == std::string::npos ? std::nullopt : whole_number(trimmed(std::string_view(text).substr(comma + 1)));
  report::Frame at = work.listed;
  if (text == "-") {
    at.line -= std::min(at.line - 1, 2 * kListedLines);
  } else if (!text.empty() || at.file.empty()) {
    const std::string location = text.empty() ? "1" : text.substr(0, comma);
    at = work.session.find(whole_number(location) && !at.file.empty() ? at.file + ":" + location : location);
  }
  if (text.empty() ? work.lists_around : text != "-" && !last) at.line -= std::min(at.line - 1, kListedLines / 2);

  const report::SourceFile& file = work.session.sources().file(at.file);
  if (at.file.empty()) throw Failure("that function has no source lines; build it with -G");
  if (!file.has_line(1)) throw Failure("cannot read {}", report::short_path(at.file));
  if (!file.has_line(at.line)) throw Failure("that is past the end of {}", report::short_path(at.file));
  const bool has_own_line = work.is_in_kernel() && work.stop->lanes != 0;
  const report::Frame own =
      has_own_line ? work.session.backtrace(work.focus.thread).at(work.focus.frame) : report::Frame{};
  for (const uint32_t end = last.value_or(at.line + kListedLines - 1); at.line <= end && file.has_line(at.line);
       ++at.line)
    show_line(work, at, at.line == own.line && at.file == own.file);
  work.listed = at;
  work.lists_around = false;
}

}  // namespace warpsan::cli::debug
