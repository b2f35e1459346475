// The commands that show values, and where they came from.
#include <algorithm>

#include "cli/debug/console/commands.h"
#include "support/number_ranges.h"
#include "support/symbols.h"

namespace warpsan::cli::debug {
namespace {

using remote::Writer;

constexpr size_t kLineWidth = 100;

/// In columns, where the values are short enough.
void show_table(Workspace& work, const std::vector<std::pair<std::string, std::string>>& cells) {
  size_t label_width = 0, value_width = 0;
  for (const auto& [label, value] : cells) {
    label_width = std::max(label_width, label.size());
    value_width = std::max(value_width, value.size());
  }
  const size_t columns =
      cells.size() <= 4 ? 1 : std::bit_floor(std::clamp<size_t>(kLineWidth / (label_width + value_width + 5), 1, 8));
  std::string text;
  for (size_t index = 0; index < cells.size(); ++index) {
    const bool ends_row = (index + 1) % columns == 0 || index + 1 == cells.size();
    text +=
        fmt::format("{:>{}}: {:<{}}", cells[index].first, label_width, cells[index].second, ends_row ? 1 : value_width);
    text += ends_row ? "\n" : "   ";
  }
  work.say("{}", text);
}

std::string part_of(const remote::History& history, const Writer& writer) {
  const uint64_t unit = history.element_size;
  if (writer.begin == 0 && writer.end == history.size) return "";
  if (unit == 0 || writer.begin % unit != 0 || writer.end % unit != 0)
    return fmt::format("bytes {}-{}: ", writer.begin, writer.end - 1);
  if (writer.end - writer.begin == unit) return fmt::format("[{}]: ", writer.begin / unit);
  return fmt::format("[{}] to [{}]: ", writer.begin / unit, writer.end / unit - 1);
}

std::string describe(Workspace& work, const Writer& writer, const report::Place& place) {
  const std::string where = place.frames.empty() ? "" : ", in " + name_of(place.frames.front());
  if (writer.kind == Writer::Kind::nobody) return "not written by any kernel or copy";
  if (writer.kind == Writer::Kind::forgotten) return "written too long ago to say";
  if (writer.kind == Writer::Kind::host_call) return fmt::format("written by {}{}", writer.call.call, where);
  std::string launch;
  if (writer.launch_number != work.stop->launch_number) {
    const std::string kernel = function_name(writer.launch.kernel);
    const bool is_named = !place.frames.empty() && place.frames.front().function == kernel;
    launch = fmt::format(" of launch {}{}", writer.launch_number, is_named ? "" : " (" + kernel + ")");
  }
  return fmt::format("{} by {}{}{}", writer.is_atomic ? "updated atomically" : "written",
                     name_of(writer.thread, writer.launch), launch, where);
}

}  // namespace

void print(Workspace& work, Words& words) {
  const remote::Variable result = work.session.evaluate(words.empty() ? "$" : words.take_rest(), work.focus, true);
  work.say("${} = {}", result.number, result.text);
}

void print_in_lanes(Workspace& work, Words& words) {
  if (words.empty()) return list_lanes(work, words);
  std::vector<std::pair<std::string, std::string>> cells;
  for (const remote::LaneValues& each : work.session.evaluate_in_lanes(words.take_rest(), work.focus)) {
    const std::string lanes = numbered("", each.lanes);
    cells.emplace_back(lanes.substr(lanes.find(' ') + 1), each.text);
  }
  show_table(work, cells);
}

void list_variables(Workspace& work, Words& words, remote::VariableKind kind) {
  using enum remote::VariableKind;
  if (kind == registers && !words.empty()) {
    while (!words.empty()) {
      const std::string_view name = words.take();
      const std::string own = fmt::format("${}", name.substr(name.starts_with('$') || name.starts_with('%') ? 1 : 0));
      work.say("{} = {}", own, work.session.evaluate(own, work.focus).text);
    }
    return;
  }
  words.finish();
  const std::vector<remote::Variable> all = work.session.variables(kind, work.focus);
  if (all.empty()) work.say("None{}.", kind == locals ? "; or the program was built without -G" : "");
  for (const remote::Variable& each : all) work.say("{} = {}", each.name, each.text);
}

void add_display(Workspace& work, Words& words) {
  if (words.empty()) {
    for (const auto& [number, expression] : work.displays) show_display(work, number);
    return;
  }
  const std::string expression = words.take_rest();
  if (work.is_in_kernel()) work.session.evaluate(expression, work.focus);
  work.displays[++work.last_display] = expression;
  show_display(work, work.last_display);
}

void remove_displays(Workspace& work, Words& words) {
  if (words.empty()) work.displays.clear();
  while (!words.empty()) {
    if (const uint32_t number = words.take_number("a display's number"); work.displays.erase(number) == 0)
      throw Failure("there is no display {}", number);
  }
}

void who_wrote(Workspace& work, Words& words) {
  words.accept("wrote");
  const remote::History history = work.session.history(words.take_rest("an expression"), work.focus);
  for (const Writer& writer : history.writers) {
    const report::Place place = writer.kind == Writer::Kind::host_call ? work.session.place_of(writer.call.stack)
                                                                       : work.session.place_of(writer.site);
    const std::string text = part_of(history, writer) + describe(work, writer, place);
    work.say("{}", history.writers.size() == 1 ? sentence(text) : text);
    if (history.writers.size() == 1 && !place.frames.empty()) show_line(work, place.frames.front());
  }
  if (history.is_cut_short) work.say("...");
  if (history.is_open_to_host) work.say("The host's own stores to this memory cannot be seen.");
}

}  // namespace warpsan::cli::debug
