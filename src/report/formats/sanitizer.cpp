// CTest counts a defect for each line in which "== " is followed by a capitalised word, and names it by that line.
#include "report/formats/sanitizer.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "report/formats/text.h"
#include "report/wording.h"
#include "support/rewriting.h"
#include "support/text.h"

namespace warpsan::report {
namespace {

using Tool = SanitizerTool;

struct Class {
  std::optional<Tool> tool;  ///< None for what stops a program, which every tool shows.
  std::string_view title;
  bool is_failed_call = false;
};

Class class_of(Kind kind) {
  switch (kind) {
    case Kind::out_of_bounds:
    case Kind::use_after_free:
    case Kind::misaligned_access:
    case Kind::invalid_address:
    case Kind::host_access:
      return {Tool::memcheck, "Invalid memory access"};
    case Kind::invalid_free:
      return {Tool::memcheck, "Invalid free"};
    case Kind::leak:
      return {Tool::memcheck, "Memory leak"};
    case Kind::launch_config:
    case Kind::no_kernel_image:
    case Kind::bad_copy:
    case Kind::lifecycle:
    case Kind::api_error:
      return {Tool::memcheck, "Program hit a CUDA API error", true};
    case Kind::uninitialized_read:
      return {Tool::initcheck, "Uninitialized memory read"};
    case Kind::data_race:
    case Kind::stream_race:
      return {Tool::racecheck, "Race reported"};
    case Kind::barrier_divergence:
    case Kind::warp_mask:
      return {Tool::synccheck, "Barrier error"};
    case Kind::deadlock:
      return {{}, "Deadlock"};
    case Kind::device_assert:
      return {{}, "Device-side assert or trap"};
    case Kind::unmet_expectation:
      return {{}, "Unmet expectation"};
    case Kind::gpu_fault:
    case Kind::difference:
    case Kind::unsupported:
      break;
  }
  return {{}, "Unchecked code"};
}

bool is_asked_for(const Diagnostic& diagnostic, const SanitizerStyle& style) {
  const Class of = class_of(diagnostic.kind);
  if (!of.tool) return true;
  // Whatever has made later calls fail explains why the program does.
  const bool is_tools = !style.tool || style.tool == of.tool || !diagnostic.consequences.empty();
  if (diagnostic.kind == Kind::leak) return is_tools && style.counts_leaks;
  return is_tools && (style.counts_api_errors || !of.is_failed_call) &&
         (style.shows_warnings || diagnostic.severity == Severity::error);
}

std::string indented(const Page& page, const SanitizerStyle& style) {
  std::string text;
  for (const std::string_view line : split(page.text(), '\n')) {
    // Source such as `x == Max` would count as a defect, so its space becomes one that does not break.
    if (!line.empty()) text += fmt::format("{}     {}\n", style.prefix, replaced(line, "== ", "==\u00A0"));
  }
  return text;
}

std::string summary(const Report& report, const SanitizerStyle& style) {
  const auto plain = [](uint64_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
  };
  const uint64_t errors = report.errors() + report.unsupported() + report.failures.size();
  if (style.tool != Tool::racecheck) return "ERROR SUMMARY: " + plain(errors, "error");
  return fmt::format("RACECHECK SUMMARY: {} displayed ({}, {})", plain(errors + report.warnings(), "hazard"),
                     plain(errors, "error"), plain(report.warnings(), "warning"));
}

}  // namespace

void keep_what_is_asked_for(Report& report, const SanitizerStyle& style) {
  std::map<Kind, uint64_t> left_out;
  std::erase_if(report.diagnostics, [&](const Diagnostic& diagnostic) {
    return !is_asked_for(diagnostic, style) && ++left_out[diagnostic.kind] != 0;
  });
  for (Diagnostic& diagnostic : report.diagnostics) {
    if (diagnostic.kind == Kind::leak) diagnostic.severity = Severity::error;
  }
  std::vector<std::string> counts;
  counts.reserve(left_out.size());
  for (const auto& [kind, count] : left_out) counts.push_back(fmt::format("{} {}", count, name_of(kind)));
  if (!counts.empty())
    report.notes.push_back(fmt::format("these options leave out {}; plain `warpsan` shows all", listed(counts)));
}

std::string sanitizer_banner(const SanitizerStyle& style) {
  return style.is_quiet ? "" : style.prefix + " COMPUTE-SANITIZER\n";
}

std::string render_for_sanitizer(const Report& report, Sources& sources, const SanitizerStyle& style) {
  std::string text;
  uint64_t printed = 0;
  for (const Diagnostic& diagnostic : report.diagnostics) {
    if (printed++ == style.most_printed && style.most_printed != 0) break;
    Page page(false);
    write_headline(page, diagnostic);
    page.end_line();
    write_body(page, diagnostic, report, sources);
    // A warning is no defect.
    if (diagnostic.severity == Severity::error || diagnostic.kind == Kind::unsupported)
      text += fmt::format("{} {}\n", style.prefix, class_of(diagnostic.kind).title);
    text += indented(page, style) + style.prefix + "\n";
  }
  if (!report.failures.empty()) text += style.prefix + " Incomplete check\n";
  if (style.is_quiet && text.empty()) return text;
  Page closing(false);
  if (style.most_printed != 0 && report.diagnostics.size() > style.most_printed) {
    closing.paragraph(
        "note", Style::plain,
        fmt::format("--print-limit leaves out {}", counted(report.diagnostics.size() - style.most_printed, "finding")));
  }
  write_remarks(closing, report);
  write_verdict(closing, report);
  return fmt::format("{}{}{} {}\n", text, indented(closing, style), style.prefix, summary(report, style));
}

}  // namespace warpsan::report
