#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "doctor/text.h"
#include "report/source/sources.h"
#include "report/wording.h"
#include "support/text.h"

namespace warpsan::doctor {
namespace {

using report::Page;
using report::Style;
using How = RoutineChange::How;

// The JSON has all of them.
constexpr size_t kMostRoutines = 20, kMostLines = 8, kMostInstructions = 6;

std::string describe(const Tally& tally) {
  std::vector<std::pair<std::string, int>> counts(tally.begin(), tally.end());
  std::ranges::stable_sort(counts, std::greater{}, [](const auto& entry) { return entry.second; });
  std::vector<std::string> parts;
  for (const auto& [what, count] : counts | std::views::take(kMostInstructions))
    parts.push_back(count == 1 ? fmt::format("`{}`", what) : fmt::format("{} of `{}`", count, what));
  if (counts.size() > kMostInstructions) parts.push_back(fmt::format("and {} more", counts.size() - kMostInstructions));
  return fmt::to_string(fmt::join(parts, ", "));
}

void write_place(Page& page, const LineChange& change, report::Sources& sources) {
  const bool is_in_second = change.second.number != 0;
  const SourceLine& line = is_in_second ? change.second : change.first;
  if (line.number == 0) return;
  page.write("  --> ", Style::margin).write(fmt::format("{}:{}", report::short_path(line.file), line.number));
  if (change.first.number == 0 || !is_in_second) {
    page.write(is_in_second ? " in B" : " in A");
  } else if (change.first.number != line.number) {
    page.write(fmt::format(" in B, line {} in A", change.first.number));
  }
  // If both were built from one path, the file can only be taken for the later source.
  const std::string_view text = is_in_second ? trimmed(sources.file(line.file).text(line.number)) : "";
  if (!text.empty()) page.write(": ").write(text);
  page.end_line();
}

void write_lines(Page& page, const std::vector<LineChange>& lines, report::Sources& sources) {
  for (const LineChange& change : lines | std::views::take(kMostLines)) {
    write_place(page, change, sources);
    if (!change.only_first.empty()) page.paragraph("      A", Style::error, describe(change.only_first));
    if (!change.only_second.empty()) page.paragraph("      B", Style::help, describe(change.only_second));
    if (change.only_first.empty() && change.only_second.empty())
      page.write("      the same instructions, with other operands or in another order").end_line();
  }
  if (lines.size() > kMostLines)
    page.write(fmt::format("  and {}", report::counted(lines.size() - kMostLines, "more line"))).end_line();
}

void write_change(Page& page, const RoutineChange& change, report::Sources& sources) {
  constexpr std::array kKinds = {"kernel", "function", "variable"};
  constexpr std::array kHows = {"is only in A", "is only in B", "differs", "differs in its machine code",
                                "cannot be compared: it needs PTX in both, or machine code for one target"};
  page.write(fmt::format("{} {}", kKinds.at(static_cast<size_t>(change.kind)), change.name), Style::strong);
  page.write(" ").write(kHows.at(static_cast<size_t>(change.how)));
  if (change.first_registers != change.second_registers)
    page.write(fmt::format("; it uses {} registers in A and {} in B", change.first_registers, change.second_registers));
  page.end_line();
  write_lines(page, change.lines, sources);
}

void write_settings(Page& page, const std::vector<Setting>& settings) {
  std::vector<std::string> same;
  for (const auto& [name, first, second] : settings) {
    if (first == second) {
      same.push_back(name);
      continue;
    }
    page.write(name, Style::strong).end_line();
    page.paragraph("      A", Style::error, first);
    page.paragraph("      B", Style::help, second);
  }
  if (!same.empty()) page.paragraph("the same", Style::strong, report::listed(same));
}

void write_summary(Page& page, const Difference& difference) {
  const auto lacks_lines = [](const RoutineChange& change) {
    return change.kind != Routine::Kind::variable && change.lines.size() == 1 && change.lines[0].first.number == 0 &&
           change.lines[0].second.number == 0;
  };
  if (difference.compares_other_targets && !difference.changes.empty())
    page.paragraph("note", Style::strong,
                   "the two have no PTX for the same target, so code under `__CUDA_ARCH__` may differ");
  if (std::ranges::any_of(difference.changes, lacks_lines))
    page.paragraph("note", Style::strong, "to see source lines, build both with `-lineinfo`");
  const size_t unknown = std::ranges::count(difference.changes, How::not_comparable, &RoutineChange::how);
  const size_t changed = std::ranges::count_if(difference.changes, [](const RoutineChange& change) {
    return change.kind == Routine::Kind::kernel && change.how != How::not_comparable;
  });
  std::string text =
      fmt::format(" {} of {} {}", changed, report::counted(changed + unknown + difference.same_kernels, "kernel"),
                  changed == 1 ? "differs" : "differ");
  if (const size_t others = difference.changes.size() - changed - unknown)
    text += fmt::format(", and {} of their functions and variables", others);
  if (unknown != 0) text += fmt::format("; {} cannot be compared", unknown);
  page.write("warpsan:", Style::strong).write(text).end_line();
}

}  // namespace

void write_difference(Page& page, const Binary& first, const Binary& second, const Difference& difference) {
  page.write("A", Style::error).write(": " + first.path).end_line();
  page.write("B", Style::help).write(": " + second.path).end_line();
  page.end_line();
  write_settings(page, difference.settings);
  page.end_line();
  report::Sources sources;
  for (const RoutineChange& change : difference.changes | std::views::take(kMostRoutines))
    write_change(page, change, sources);
  if (difference.changes.size() > kMostRoutines)
    page.write(fmt::format("and {} more, which --json lists", difference.changes.size() - kMostRoutines)).end_line();
  if (!difference.changes.empty()) page.end_line();
  write_summary(page, difference);
}

}  // namespace warpsan::doctor
