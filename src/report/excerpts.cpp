#include "report/excerpts.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "report/source/syntax.h"
#include "report/source/underline.h"
#include "report/wording.h"
#include "support/text.h"

namespace warpsan::report {
namespace {

constexpr size_t kMostLabels = 12;
constexpr size_t kMostSectionLabels = 4;
constexpr size_t kMostCallers = 4;
constexpr size_t kLongestLine = 140;  ///< In bytes.
constexpr size_t kLongestName = 80;

const Frame& frame_of(const Label* label) { return label->place.frames.front(); }

/// The part of a line to show: all of it, or a window around `focus` that splits no character.
Span visible_part(std::string_view text, size_t focus) {
  if (text.size() <= kLongestLine) return {0, text.size()};
  const auto start_of_character = [&](size_t at) {
    while (at > 0 && at < text.size() && (static_cast<unsigned char>(text[at]) & 0xC0) == 0x80) --at;
    return std::min(at, text.size());
  };
  const size_t begin = focus < kLongestLine / 2 ? 0 : start_of_character(focus - kLongestLine / 4);
  return {begin, start_of_character(begin + kLongestLine)};
}

std::string position(const Frame& frame) {
  if (frame.line == 0) return abbreviated(frame.function);
  const std::string line = fmt::format("{}:{}", short_path(frame.file), frame.line);
  return frame.function.empty() ? line : fmt::format("{} at {}", abbreviated(frame.function), line);
}

}  // namespace

std::string abbreviated(const std::string& name) {
  std::string text = name;
  for (const char bracket : {'<', '('}) {
    for (size_t open = text.find(bracket); open != syntax::kNowhere && text.size() > kLongestName;
         open = text.find(bracket, open + 1)) {
      const size_t end = syntax::after_brackets(text, open);
      if (end != syntax::kNowhere && end - open > 5) text.replace(open + 1, end - open - 2, "...");
    }
  }
  return text;
}

Excerpts::Excerpts(Page& page, Sources& sources, const Diagnostic& diagnostic)
    : page_(page), sources_(sources), diagnostic_(diagnostic) {
  const auto make_room = [&](uint32_t line) { margin_width_ = std::max(margin_width_, std::to_string(line).size()); };
  for (const Label* label : diagnostic.all_labels()) {
    if (label->place.has_line()) make_room(frame_of(label).line);
    if (!has_source(*label) && !label->place.ptx.empty()) make_room(100);
  }
  for (const Help& help : diagnostic.help) make_room(help.edit ? help.edit->at.line : 0);
}

bool Excerpts::has_source(const Label& label) const {
  return label.place.has_line() && sources_.file(frame_of(&label).file).has_line(frame_of(&label).line);
}

Page& Excerpts::margin(std::string_view text, Style bar_style, std::string_view bar) {
  return page_.write(fmt::format("{:>{}}", text, margin_width_), Style::margin).write(bar, bar_style).write(" ");
}

Page& Excerpts::remark() {
  return page_.write(std::string(margin_width_ + 1, ' ')).write("=", Style::margin).write(" ");
}

void Excerpts::write_heading(const Label& label, const std::string& suffix) {
  std::string text;
  if (label.place.has_line()) {
    const Frame& frame = frame_of(&label);
    text = fmt::format("{}:{}", short_path(frame.file), frame.line);
    if (has_source(label)) text += fmt::format(":{}", find_underline(sources_.code(frame), label.focus).begin + 1);
  }
  if (!suffix.empty()) text += (text.empty() ? "" : ", ") + suffix;
  if (text.empty()) return;
  page_.write(std::string(margin_width_, ' ')).write("-->", Style::margin).write(" ").write(text).end_line();
}

void Excerpts::write_primary() {
  const Label nowhere;
  const Label& first = diagnostic_.labels.empty() ? nowhere : diagnostic_.labels.front();
  std::string suffix;
  if (!diagnostic_.kernel.empty() && (first.place.on_device || first.place.frames.empty())) {
    suffix = diagnostic_.algorithm.empty() ? "in kernel " + abbreviated(diagnostic_.kernel)
                                           : "in a kernel of " + diagnostic_.algorithm;
  } else if (!first.place.frames.empty() && !frame_of(&first).function.empty()) {
    suffix = "in " + abbreviated(frame_of(&first).function);
  }
  if (!diagnostic_.setting.empty()) suffix += (suffix.empty() ? "" : ", ") + diagnostic_.setting;
  write_heading(first, suffix);
  if (first.place.frames.empty() && diagnostic_.labels.size() <= 1 && first.place.ptx.empty()) return;
  margin().end_line();
  const size_t shown = std::min(diagnostic_.labels.size(), kMostLabels);
  write_labels(std::span(diagnostic_.labels).first(shown));
  end_labels(diagnostic_.labels.size() - shown);
}

void Excerpts::write(const std::vector<Label>& labels) {
  if (std::ranges::all_of(labels, [](const Label& label) { return label.place.frames.empty(); })) return;
  const auto function_of = [](const Label& label) {
    return label.place.frames.empty() ? "" : frame_of(&label).function;
  };
  const std::span<const Label> shown = std::span(labels).first(std::min(labels.size(), kMostSectionLabels));
  for (auto first = shown.begin(); first != shown.end();) {
    const std::string function = function_of(*first);
    const auto last =
        std::find_if(first, shown.end(), [&](const Label& label) { return function_of(label) != function; });
    if (has_source(*first)) write_heading(*first, function.empty() ? "" : "in " + abbreviated(function));
    write_labels({first, last});
    first = last;
  }
  end_labels(labels.size() - shown.size());
}

void Excerpts::write_labels(std::span<const Label> labels) {
  std::vector<const Label*> shown;
  shown.reserve(labels.size());
  for (const Label& label : labels) shown.push_back(&label);
  std::set<std::string> files;
  for (const Label* label : shown) {
    if (!has_source(*label)) {
      write_without_source(*label);
      write_callers({&label, 1});
    } else if (const std::string& file = frame_of(label).file; files.insert(file).second) {
      if (label != shown.front()) write_heading(*label, "");
      std::vector<const Label*> in_file = shown;
      std::erase_if(in_file, [&](const Label* other) { return !has_source(*other) || frame_of(other).file != file; });
      std::ranges::stable_sort(in_file, {}, [](const Label* other) { return frame_of(other).line; });
      write_file(in_file);
    }
  }
}

void Excerpts::end_labels(size_t left_out) {
  if (left_out != 0)
    remark().write(fmt::format("and {}, which --json lists", counted(left_out, "more place"))).end_line();
  margin().end_line();
}

void Excerpts::write_file(Labels labels) {
  for (uint32_t previous = 0; !labels.empty();) {
    Frame at = frame_of(labels.front());
    if (previous != 0 && at.line == previous + 2) write_line({.file = at.file, .line = previous + 1}, {});
    if (previous != 0 && at.line > previous + 2) page_.write("...", Style::margin).end_line();
    const auto same_line = static_cast<size_t>(
        std::ranges::count(labels, at.line, [](const Label* label) { return frame_of(label).line; }));
    write_line(at, labels.first(same_line));
    write_callers(labels.first(same_line));
    labels = labels.subspan(same_line);
    previous = at.line;
  }
}

void Excerpts::write_line(const Frame& at, Labels labels) {
  const std::string_view text = sources_.file(at.file).text(at.line);
  const std::string_view code = sources_.code(at);
  const Span visible = visible_part(text, labels.empty() ? 0 : find_underline(code, labels.front()->focus).begin);
  const auto shown_up_to = [&](size_t end) {
    const std::string_view part =
        text.substr(visible.begin, std::clamp(end, visible.begin, visible.end) - visible.begin);
    return (visible.begin > 0 ? "..." : "") + printable(part);
  };
  margin(std::to_string(at.line))
      .write(shown_up_to(visible.end))
      .write(visible.end < text.size() ? "..." : "")
      .end_line();

  std::set<std::pair<size_t, std::string>> written;
  for (const Label* label : labels) {
    const Span span = find_underline(code, label->focus);
    const bool says_nothing = label->text.empty() && label != diagnostic_.labels.data();
    if (says_nothing || !written.emplace(span.begin, label->text).second) continue;
    const size_t column = display_width(shown_up_to(span.begin));
    write_underline(*label, column, display_width(shown_up_to(span.end)) - column);
  }
}

void Excerpts::write_underline(const Label& label, size_t column, size_t width) {
  const bool primary = &label == diagnostic_.labels.data();
  const Style alarm = diagnostic_.severity == Severity::error ? Style::error : Style::warning;
  const std::string line(std::max<size_t>(width, 1), primary ? '^' : '-');
  margin().write(std::string(column, ' '));
  page_.write(label.text.empty() ? line : line + " " + label.text, primary ? alarm : Style::margin).end_line();
}

void Excerpts::write_without_source(const Label& label) {
  const Place& place = label.place;
  if (!place.ptx.empty()) {
    const std::string instruction = printable(trimmed(place.ptx));
    margin("PTX").write(instruction).end_line();
    write_underline(label, 0, display_width(instruction));
    if (!place.has_line()) return;
  }
  if (place.frames.empty()) return;
  const std::string what = place.ptx.empty() && !label.text.empty() ? label.text + ": " : "";
  const char* problem = place.has_line() ? " (cannot read that line)" : "";
  remark().write(fmt::format("{}in {}{}", what, position(place.frames.front()), problem)).end_line();
}

void Excerpts::write_callers(Labels labels) {
  for (const Label* label : labels) {
    const std::vector<Frame>& frames = label->place.frames;
    for (size_t depth = 1; depth < std::min(frames.size(), kMostCallers + 1); ++depth) {
      const std::string text =
          fmt::format("{} is {} from {}", abbreviated(frames[depth - 1].function),
                      frames[depth - 1].is_launched ? "launched" : "called", position(frames[depth]));
      if (callers_written_.insert(text).second) remark().write(text).end_line();
    }
  }
}

void Excerpts::write(const Edit& edit) {
  const SourceFile& file = sources_.file(edit.at.file);
  if (!file.has_line(edit.at.line)) return;
  const std::string_view old_text = file.text(edit.at.line);
  const std::string new_text = std::string(old_text.substr(0, old_text.find_first_not_of(" \t"))) + edit.text;
  if (diagnostic_.labels.empty() || !has_source(diagnostic_.labels.front()) ||
      frame_of(diagnostic_.labels.data()).file != edit.at.file) {
    write_heading({.place = {.frames = {edit.at}}}, "");
  }
  const auto write_new = [&] { margin("", Style::help, " +").write(new_text, Style::help).end_line(); };
  if (edit.action == Edit::Action::insert_before) write_new();
  if (edit.action == Edit::Action::replace) {
    margin(std::to_string(edit.at.line), Style::error, " -").write(file.code(edit.at.line), Style::error).end_line();
  } else {
    write_line(edit.at, {});
  }
  if (edit.action != Edit::Action::insert_before) write_new();
  margin().end_line();
}

}  // namespace warpsan::report
