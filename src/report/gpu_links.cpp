#include "report/gpu_links.h"

#include <fmt/core.h>

#include "report/explain/gpu.h"

namespace warpsan::report {
namespace {

void name_cause(Diagnostic& difference, const Diagnostic& cause) {
  const std::string where = cause.labels.empty() ? "" : " at " + cause.labels.front().place.brief();
  difference.sections.insert(difference.sections.begin() + 1,
                             {"cause", fmt::format("the {}{}: {}", name_of(cause.kind), where, cause.headline)});
  difference.help = {{"fix that finding, and compare again"}};
}

}  // namespace

GpuLinks::GpuLinks(const findings::Transcript& transcript) : transcript_(transcript) {
  for (const auto& [id, finding] : transcript.findings) {
    const auto* replay = std::get_if<findings::Replay>(&finding.message.evidence);
    if (replay == nullptr || replay->fault == 0) continue;
    const findings::Replay*& best = by_fault_[replay->fault];
    if (best == nullptr || (best->cause == 0 && replay->cause != 0)) best = replay;
  }
}

bool GpuLinks::is_folded(findings::FindingId id) const {
  const auto* replay = std::get_if<findings::Replay>(&transcript_.findings.at(id).message.evidence);
  return replay != nullptr ? replay->fault != 0 : by_fault_.contains(id) && by_fault_.at(id)->cause != 0;
}

void GpuLinks::apply(Causes& causes, std::map<findings::FindingId, size_t>& positions) const {
  for (const auto& [id, finding] : transcript_.findings) {
    const auto* difference = std::get_if<findings::Difference>(&finding.message.evidence);
    if (difference != nullptr && positions.contains(id) && positions.contains(difference->cause))
      name_cause(causes.at(positions[id]), causes.at(positions[difference->cause]));

    const auto* fault = std::get_if<findings::GpuFault>(&finding.message.evidence);
    if (fault == nullptr || !by_fault_.contains(id)) continue;
    const findings::Replay& replay = *by_fault_.at(id);
    if (positions.contains(id)) {
      add_outcome(causes.at(positions[id]), replay);
    } else if (positions.contains(replay.cause)) {
      Diagnostic& cause = causes.at(positions[id] = positions[replay.cause]);
      cause.severity = Severity::error;
      cause.on_a_gpu = what_happened(*fault);
    }
  }
}

}  // namespace warpsan::report
