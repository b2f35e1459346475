#include "report/merge.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "support/lists.h"

namespace warpsan::report {
namespace {

using Texts = std::vector<std::string>;

bool contains(const Texts& texts, const std::string& text) { return std::ranges::find(texts, text) != texts.end(); }

void add_all(Causes& causes, std::vector<Diagnostic>& diagnostics, const Texts& programs) {
  for (Diagnostic& diagnostic : diagnostics) {
    if (diagnostic.programs.empty()) diagnostic.programs = programs;
    causes.add(std::move(diagnostic));
  }
}

}  // namespace

void Merger::add(Report run) {
  add_all(causes_, run.diagnostics, run.programs);
  add_all(suppressed_, run.suppressed, run.programs);
  add_missing(all_.notes, run.notes);
  for (const std::string& failure : run.failures)
    all_.failures.push_back(run.programs.size() == 1 ? fmt::format("{}: {}", run.programs.front(), failure) : failure);
  add_missing(all_.platform.devices, run.platform.devices);
  add_missing(all_.platform.code_targets, run.platform.code_targets);
  add_missing(all_.platform.cannot_run_on, run.platform.cannot_run_on);
  all_.launches += run.launches;
  all_.gpu_launches += run.gpu_launches;
  if (all_.programs.empty()) all_.unused_suppressions = run.unused_suppressions;
  std::erase_if(all_.unused_suppressions,
                [&](const std::string& place) { return !contains(run.unused_suppressions, place); });
  all_.programs.insert(all_.programs.end(), run.programs.begin(), run.programs.end());
}

Report Merger::take() {
  all_.diagnostics = causes_.take();
  all_.suppressed = suppressed_.take();
  return std::move(all_);
}

}  // namespace warpsan::report
