#include "report/report.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "report/causes.h"
#include "report/explain/driver_terms.h"
#include "report/explain/explain.h"
#include "report/explain/host_machine.h"
#include "report/gpu_links.h"
#include "report/header_libraries.h"
#include "report/pictures.h"
#include "report/python/advice.h"
#include "report/scopes.h"
#include "report/source/symbolizer.h"

namespace warpsan::report {
namespace {

bool has_role(const Diagnostic& diagnostic, std::string_view role) {
  return std::ranges::count(diagnostic.all_labels(), role, &Label::role) > 0;
}

Diagnostic diagnose(const findings::Finding& finding, Symbolizer& symbolizer, Sources& sources) {
  const Context context(symbolizer, sources, finding.launch);
  Diagnostic diagnostic =
      std::visit([&](const auto& evidence) { return explain(evidence, context); }, finding.evidence);
  if (diagnostic.merge_key.empty()) diagnostic.merge_key = diagnostic.key_of_place();
  use_driver_terms(diagnostic, context);
  python::use_python_terms(diagnostic, sources);
  diagnostic.picture = picture_of(finding.evidence, context);
  if (finding.launch) {
    diagnostic.kernel = demangle(finding.launch->kernel);
    if (!has_role(diagnostic, "launch")) diagnostic.sections.push_back(context.describe(*finding.launch));
    fold_library_kernel(diagnostic, *finding.launch, context);
  }
  return diagnostic;
}

bool is_harmless(findings::FindingId id, const findings::Transcript& transcript, const Context& context) {
  const auto* use = std::get_if<findings::UndefinedUse>(&transcript.findings.at(id).message.evidence);
  const auto follows = [&](const auto& entry) { return entry.message.cause == id; };
  return use != nullptr && is_harmless_in_library(*use, context) &&
         std::ranges::none_of(transcript.consequences, follows);
}

/// The leaks that become one finding, by its key. One line can be reached through several stacks, and processes.
std::map<std::string, uint64_t> leaked_bytes(const findings::Transcript& transcript, const Context& context) {
  std::map<std::string, uint64_t> totals;
  for (const auto& [id, finding] : transcript.findings) {
    if (const auto* leak = std::get_if<findings::Leak>(&finding.message.evidence))
      totals[context.key(leak->first)] += leak->bytes * finding.times;
  }
  return totals;
}

void add_hint_on_missing_lines(Report& report) {
  bool host = false, device = false;
  for (const Diagnostic& diagnostic : report.diagnostics) {
    for (const Label* label : diagnostic.all_labels()) {
      if (!label->place.frames.empty() && !label->place.has_line()) (label->place.on_device ? device : host) = true;
    }
  }
  if (host && device) {
    report.notes.emplace_back("to see source lines and names, build with `nvcc -g -lineinfo`");
  } else if (device) {
    report.notes.emplace_back("to see source lines in kernels, add `-lineinfo` or `-G` to the nvcc flags");
  } else if (host) {
    report.notes.emplace_back(
        "to see source lines and the names of allocations in host code, add `-g` to the nvcc flags");
  }
}

}  // namespace

uint64_t Report::unsupported() const { return std::ranges::count(diagnostics, Kind::unsupported, &Diagnostic::kind); }

uint64_t Report::count(Severity severity) const {
  return std::ranges::count_if(diagnostics, [&](const Diagnostic& diagnostic) {
    return diagnostic.kind != Kind::unsupported && diagnostic.severity == severity;
  });
}

Report build_report(const findings::Transcript& transcript, Sources& sources) {
  Symbolizer symbolizer(transcript.stacks);
  return build_report(transcript, symbolizer, sources);
}

Report build_report(const findings::Transcript& transcript, Symbolizer& symbolizer, Sources& sources) {
  Scopes scopes(transcript);
  const GpuLinks links(transcript);
  Causes causes, expected;
  std::map<findings::FindingId, size_t> positions;
  const std::optional<findings::LaunchInfo> no_launch;
  const Context on_host(symbolizer, sources, no_launch);
  const auto leaked = leaked_bytes(transcript, on_host);
  for (auto [id, finding] : transcript.findings) {
    if (auto* leak = std::get_if<findings::Leak>(&finding.message.evidence))
      leak->bytes = leaked.at(on_host.key(leak->first));
    if (links.is_folded(id) || is_harmless(id, transcript, {symbolizer, sources, finding.message.launch})) continue;
    Diagnostic diagnostic = diagnose(finding.message, symbolizer, sources);
    Scopes::Share share = scopes.share_of(id, diagnostic.kind);
    if (share.expected != 0) {
      Diagnostic twin = diagnostic;
      twin.count *= share.expected;
      twin.suppressed_by = "the expectation at " + share.expectation;
      expected.add(std::move(twin));
      if (share.expected >= finding.times) continue;
    }
    diagnostic.count *= finding.times - share.expected;
    diagnostic.tests = std::move(share.tests);
    positions[id] = causes.add(std::move(diagnostic));
  }
  links.apply(causes, positions);
  for (Diagnostic& unmet : scopes.unmet_expectations()) causes.add(std::move(unmet));
  for (const auto& [consequence, times] : transcript.consequences) {
    const auto cause = positions.find(consequence.cause);
    if (cause == positions.end()) continue;
    causes.at(cause->second)
        .consequences.push_back({consequence.call, consequence.error, symbolizer.place(consequence.stack), times});
  }

  Report report{.diagnostics = causes.take(),
                .notes = transcript.notes,
                .platform = transcript.platform,
                .launches = transcript.launches,
                .gpu_launches = transcript.gpu_launches,
                .suppressed = expected.take()};
  if (transcript.lost_messages != 0) {
    report.failures.push_back(fmt::format("there was no room for the last {}; fix those above and run again",
                                          counted(transcript.lost_messages, "finding")));
  }
  add_notes_on_machine(report);
  add_hint_on_missing_lines(report);
  return report;
}

}  // namespace warpsan::report
