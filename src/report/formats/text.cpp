#include "report/formats/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "report/excerpts.h"
#include "report/explain/host_machine.h"
#include "report/page.h"
#include "report/wording.h"
#include "support/lists.h"

namespace warpsan::report {
namespace {

std::string describe_consequences(const Diagnostic& diagnostic) {
  uint64_t count = 0;
  std::vector<std::string> errors;
  for (const FailedCalls& calls : diagnostic.consequences) {
    count += calls.count;
    if (!calls.error.empty()) add_missing(errors, {calls.error});
  }
  const FailedCalls& first = diagnostic.consequences.front();
  const std::string where =
      first.place.frames.empty() ? "" : (first.place.has_line() ? " at " : " in ") + first.place.brief();
  // A call with no error met memory that the finding's own call should have written.
  std::string effect = errors.empty() ? "" : "failed with " + listed(errors, "or");
  if (std::ranges::count(diagnostic.consequences, "", &FailedCalls::error) != 0) {
    effect += errors.empty() ? "used unwritten memory" : ", or used unwritten memory,";
  }
  if (count == 1) return fmt::format("{}{} {} because of this", first.call, where, effect);
  return fmt::format("{} {} because of this, starting with {}{}", counted(count, "later call"), effect, first.call,
                     where);
}

std::string first_few(std::vector<std::string> items) {
  constexpr size_t kMost = 5;
  if (items.size() > kMost) {
    items[kMost - 1] = number(items.size() - kMost + 1) + " more";
    items.resize(kMost);
  }
  return listed(items);
}

std::string counts(const Report& report) {
  std::vector<std::string> parts = {report.errors() == 0 ? "no errors" : counted(report.errors(), "error")};
  if (report.warnings() != 0) parts.push_back(counted(report.warnings(), "warning"));
  if (report.unsupported() != 0) parts.push_back(counted(report.unsupported(), "unsupported feature"));
  if (report.errors() == 0 && parts.size() > 1) parts.erase(parts.begin());
  return report.suppressed.empty() ? listed(parts)
                                   : fmt::format("{} ({} suppressed)", listed(parts), number(report.suppressed.size()));
}

/// "3 of 8 runs: a, b and c"
std::string describe_runs(const Diagnostic& diagnostic, const Report& report) {
  const std::set<std::string> programs(diagnostic.programs.begin(), diagnostic.programs.end());
  return fmt::format("{} of {}: {}", number(diagnostic.programs.size()), counted(report.programs.size(), "run"),
                     first_few({programs.begin(), programs.end()}));
}

}  // namespace

void write_headline(Page& page, const Diagnostic& diagnostic) {
  if (diagnostic.kind == Kind::unsupported) {
    page.write(name_of(diagnostic.kind), Style::warning);
  } else {
    page.write(fmt::format("{}[{}]", name_of(diagnostic.severity), name_of(diagnostic.kind)),
               diagnostic.severity == Severity::error ? Style::error : Style::warning);
  }
  page.write(": " + diagnostic.headline, Style::strong);
}

void write_body(Page& page, const Diagnostic& diagnostic, const Report& report, Sources& sources) {
  Excerpts excerpts(page, sources, diagnostic);
  excerpts.write_primary();
  for (const Section& section : diagnostic.sections) {
    page.paragraph(section.title, Style::strong, section.text);
    excerpts.write(section.labels);
  }
  if (diagnostic.count > 1) page.paragraph("count", Style::strong, counted(diagnostic.count, diagnostic.unit));
  if (!diagnostic.consequences.empty()) page.paragraph("afterwards", Style::strong, describe_consequences(diagnostic));
  if (!diagnostic.on_a_gpu.empty()) page.paragraph("on a GPU", Style::strong, diagnostic.on_a_gpu);
  for (const Help& help : diagnostic.help) {
    page.paragraph("help", Style::help, help.text);
    if (help.edit) excerpts.write(*help.edit);
  }
  for (const std::string& note : diagnostic.notes) page.paragraph("note", Style::strong, note);
  if (const std::set<std::string> tests(diagnostic.tests.begin(), diagnostic.tests.end()); !tests.empty())
    page.paragraph(tests.size() == 1 ? "test" : "tests", Style::strong, first_few({tests.begin(), tests.end()}));
  if (report.programs.size() > 1) page.paragraph("seen in", Style::strong, describe_runs(diagnostic, report));
  if (!diagnostic.suppressed_by.empty()) page.paragraph("suppressed by", Style::strong, diagnostic.suppressed_by);
}

void write_remarks(Page& page, const Report& report) {
  for (const std::string& note : report.notes) page.paragraph("note", Style::strong, note);
  if (const auto& unused = report.unused_suppressions; !unused.empty()) {
    page.paragraph("note", Style::strong,
                   fmt::format("{} fitted nothing here: {}", counted(unused.size(), "suppression"), first_few(unused)));
  }
  for (const std::string& failure : report.failures)
    page.write("warpsan:", Style::error).write(" " + failure).end_line();
}

void write_verdict(Page& page, const Report& report) {
  Style style = report.warnings() == 0 && report.is_complete() ? Style::help : Style::warning;
  if (report.errors() != 0) style = Style::error;
  page.write("warpsan:", Style::strong).write(" ");
  const uint64_t launches = report.gpu_launches != 0 ? report.gpu_launches : report.launches;
  if (!report.is_complete() && report.diagnostics.empty() && launches == 0) {
    page.write("no kernel was checked", style);
    return;
  }
  if (!report.is_complete()) page.write("incomplete check: ", Style::warning);
  if (launches == 0 && report.diagnostics.empty()) {
    page.write("no kernel was launched", Style::warning).write(fmt::format("; {} in the host's calls", counts(report)));
  } else {
    page.write(counts(report), style).write(" in " + counted(launches, "kernel launch"));
  }
  if (report.programs.size() > 1) page.write(" of " + counted(report.programs.size(), "run"));
  const findings::Platform& platform = report.platform;
  page.write(where_it_ran(platform));
  if (report.gpu_launches != 0)
    page.write(fmt::format("; {} checked on the emulator", report.launches == 0 ? "none" : number(report.launches)));
  if (!platform.cannot_run_on.empty()) page.write("; the binary cannot run on " + listed(platform.cannot_run_on, "or"));
}

std::string render_findings(const Report& report, Sources& sources, bool color) {
  Page page(color);
  if (!report.diagnostics.empty()) page.end_line();  // The program's last line may be unfinished.
  for (const Diagnostic& diagnostic : report.diagnostics) {
    write_headline(page, diagnostic);
    page.end_line();
    write_body(page, diagnostic, report, sources);
    page.end_line();
  }
  return page.text();
}

std::string render_text(const Report& report, Sources& sources, bool color) {
  Page page(color);
  write_remarks(page, report);
  write_verdict(page, report);
  page.end_line();
  return render_findings(report, sources, color) + page.text();
}

}  // namespace warpsan::report
