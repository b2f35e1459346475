#include "vary/judge.h"

#include <algorithm>

#include "report/wording.h"

namespace warpsan::vary {
namespace {

using findings::Effect;
using report::Diagnostic;
using report::Factor;
using report::Kind;
using Nature = report::FirstDifference::Nature;
using Outcome = report::Variation::Outcome;
using Printed = OutputDifference::Kind;

constexpr size_t kMostSuspects = 8, kMostCauses = 3;

bool can_explain(const Diagnostic& finding, Factor factor) {
  switch (factor) {
    case Factor::order:
      return finding.kind == Kind::data_race || finding.kind == Kind::warp_mask ||
             finding.kind == Kind::barrier_divergence;
    case Factor::fill:
      return finding.kind == Kind::uninitialized_read;
    case Factor::streams:
      return finding.kind == Kind::stream_race;
    case Factor::device:
      break;
  }
  return false;
}

bool is_error(const Diagnostic& finding) {
  return finding.severity == report::Severity::error && finding.kind != Kind::unsupported;
}

/// Which of a race's two sides comes first depends on the order, so places are not compared.
bool has_like(const report::Report& report, const Diagnostic& finding) {
  return std::ranges::any_of(report.diagnostics, [&](const Diagnostic& known) {
    return known.kind == finding.kind && is_error(known) &&
           (known.kernel == finding.kernel || finding.kind == Kind::stream_race);
  });
}

bool is_about(const Diagnostic& finding, const Effect& effect) {
  return finding.kind == Kind::stream_race || (effect.launch && finding.kernel == demangle(effect.launch->kernel));
}

/// Programs size their grids and their buffers of partial results by the device.
bool is_resized(const Mismatch& mismatch) {
  return mismatch.first == nullptr || mismatch.varied == nullptr || mismatch.first->bytes != mismatch.varied->bytes;
}

}  // namespace

void Noise::learn(const Trial& a, const Trial& b) {
  output.learn(a.output, b.output);
  for (const Mismatch& mismatch : compare_records(a.record, b.record, {})) series.insert(mismatch.key);
  ending |= a.ending != b.ending;
}

Comparison::Comparison(Factor factor, Side first, Side varied, const Noise& noise)
    : factor_(factor),
      first_(std::move(first)),
      varied_(std::move(varied)),
      noise_(noise),
      mismatches_(compare_records(first_.trial.record, varied_.trial.record, noise.series)) {
  for (const Diagnostic& finding : first_.trial.report.diagnostics) {
    const bool is_gone = factor == Factor::device && is_error(finding) && !has_like(varied_.trial.report, finding);
    if (can_explain(finding, factor) || is_gone) causes_.push_back(finding);
  }
  for (const Diagnostic& finding : varied_.trial.report.diagnostics) {
    if (is_error(finding) && !has_like(first_.trial.report, finding)) new_errors_.push_back(finding);
  }
  output_ = compare_output();
}

OutputDifference Comparison::compare_output() const {
  Output first{first_.trial.output}, varied{varied_.trial.output};
  if (factor_ == Factor::device) std::tie(first.gpu, varied.gpu) = std::tie(first_.gpu, varied_.gpu);
  // The host may look at fresh memory, or at work in flight, in ways that leave no effect.
  const bool needs_cause = factor_ == Factor::order || factor_ == Factor::device;
  if (!needs_cause || ending_differs() || !new_errors_.empty()) return noise_.output.compare(first, varied);
  if (mismatches_.empty() && causes_.empty()) return {};
  if (factor_ == Factor::order) return noise_.output.compare(first, varied);

  // What is printed before any result differs can only describe the device.
  const auto earliest = std::ranges::find_if(mismatches_, [](const Mismatch& mismatch) {
    return mismatch.reaches_host && mismatch.first != nullptr && mismatch.varied != nullptr;
  });
  if (earliest == mismatches_.end()) return {};
  first.from = earliest->first->printed_before;
  varied.from = earliest->varied->printed_before;
  return noise_.output.compare(first, varied);
}

bool Comparison::is_explained(const Effect& effect) const {
  return std::ranges::any_of(causes_,
                             [&](const Diagnostic& cause) { return is_error(cause) && is_about(cause, effect); });
}

bool Comparison::shows() const {
  return ending_differs() || !new_errors_.empty() || output_.kind > Printed::order ||
         (!mismatches_.empty() && std::ranges::any_of(causes_, is_error));
}

bool Comparison::has_quiet_differences() const {
  // A use of an unwritten value is always a finding, so without one the fill has only been copied about.
  if (factor_ == Factor::fill) return false;
  if (factor_ == Factor::device) return reaches_host();
  return !mismatches_.empty() || output_.kind == Printed::order;
}

bool Comparison::reaches_host() const {
  return std::ranges::any_of(mismatches_, [&](const Mismatch& mismatch) {
    return mismatch.reaches_host && mismatch.has_values() && (factor_ != Factor::device || !is_resized(mismatch));
  });
}

std::vector<const Mismatch*> Comparison::suspects() const {
  std::vector<const Mismatch*> suspects;
  size_t early = 0, explained = 0, at_host = 0;
  for (const Mismatch& mismatch : mismatches_) {
    if (!mismatch.has_values()) continue;
    const bool is_early = ++early <= kMostSuspects;
    const bool is_early_explained = is_explained(mismatch.series->first) && ++explained <= kMostSuspects;
    const bool is_early_at_host = mismatch.reaches_host && ++at_host <= kMostSuspects;
    if (is_early || is_early_explained || is_early_at_host) suspects.push_back(&mismatch);
  }
  return suspects;
}

bool Comparison::follows_atomics(const Mismatch& mismatch) const {
  return std::ranges::any_of(first_.trial.record.series, [&](const auto& entry) {
    const Series& series = entry.second;
    return (series.first.adds_floats || series.first.sees_order) &&
           std::ranges::min(series.all, {}, &Occurrence::sequence).sequence <= mismatch.first->sequence;
  });
}

auto Comparison::examine(const Record& first_again, const Record& varied_again, Locator& locator) const
    -> std::vector<Suspect> {
  std::vector<Suspect> examined;
  for (const Mismatch* mismatch : suspects()) {
    const Effect& effect = mismatch->series->first;
    Suspect suspect{mismatch, {}, Nature::values, is_explained(effect)};
    const auto ours = first_again.contents.find(mismatch->first->digest);
    const auto theirs = varied_again.contents.find(mismatch->varied->digest);
    if (ours != first_again.contents.end() && theirs != varied_again.contents.end())
      suspect.values = compare_values(ours->second, theirs->second, locator.element_type(*mismatch));

    const bool is_device = factor_ == Factor::device;
    const bool is_small = suspect.values.is_close && (is_device || follows_atomics(*mismatch));
    // A sum whose terms cancel has no correct digit, and later work can make any error of a small one.
    const bool is_sum = effect.adds_floats && suspect.values.relative_size && !is_device;
    const bool has_grown = !examined.empty() && std::ranges::all_of(examined, [](const Suspect& earlier) {
      return earlier.nature == Nature::rounding;
    });
    // A finding in the kernel is not to blame for what its float atomics would change anyway.
    if (factor_ != Factor::fill && effect.adds_floats && is_small) suspect.is_explained = false;
    const bool may_be_rounding = factor_ != Factor::fill && !suspect.is_explained;
    if (suspect.values.is_permutation) suspect.nature = Nature::permutation;
    if (may_be_rounding && (is_small || ((is_sum || has_grown) && !effect.sees_order)))
      suspect.nature = Nature::rounding;
    examined.push_back(std::move(suspect));
  }
  return examined;
}

Outcome Comparison::outcome_of(const std::vector<Suspect>& suspects) const {
  const auto any = [&](auto test) { return std::ranges::any_of(suspects, test); };
  const auto is_device_sized = [&](const Suspect& each) {
    return factor_ == Factor::device && is_resized(*each.mismatch);
  };
  const bool rounds =
      any([&](const Suspect& each) { return each.nature == Nature::rounding && !is_device_sized(each); });
  const bool host_gets_other_values = any([&](const Suspect& each) {
    return each.mismatch->reaches_host && each.nature == Nature::values && !is_device_sized(each);
  });
  const bool prints_rounding =
      output_.kind == Printed::fractions &&
      ((rounds && !host_gets_other_values) || (factor_ == Factor::device && (output_.is_close || !reaches_host())));
  const bool finding_shows = any([&](const Suspect& each) {
    return each.is_explained ||
           (each.mismatch->reaches_host && each.nature == Nature::values && std::ranges::any_of(causes_, is_error));
  });
  if (ending_differs() || !new_errors_.empty() || finding_shows) return Outcome::changes;
  if (output_.kind > Printed::order && !prints_rounding) return Outcome::changes;
  if (factor_ == Factor::fill) return Outcome::same;
  if (host_gets_other_values && !prints_rounding)
    return output_.sized_by_gpu.empty() ? Outcome::unprinted : Outcome::changes;
  if (rounds || prints_rounding) return Outcome::rounding;
  if (factor_ == Factor::device) return Outcome::same;
  if (output_.kind == Printed::order || reaches_host()) return Outcome::reordered;
  return suspects.empty() ? Outcome::same : Outcome::intermediate;
}

report::Variation Comparison::judge(const Record& first_again, const Record& varied_again, Locator& locator) const {
  const std::vector<Suspect> suspects = examine(first_again, varied_again, locator);
  report::Variation variation{.factor = factor_,
                              .outcome = outcome_of(suspects),
                              .lines = output_.shown,
                              .differing_lines = output_.count,
                              .has_reordered_lines = output_.kind == Printed::order,
                              .new_errors = new_errors_};
  if (variation.outcome == Outcome::changes && variation.lines.empty()) {
    variation.lines = output_.sized_by_gpu;
    variation.differing_lines = variation.lines.size();
  }
  if (ending_differs()) variation.ending = {"", first_.trial.ending, varied_.trial.ending};

  // The first of those that say most about the outcome.
  const auto chosen = std::ranges::max_element(suspects, {}, [&](const Suspect& each) {
    if (variation.outcome == Outcome::rounding) return std::pair(false, each.nature == Nature::rounding);
    return std::pair(each.is_explained, each.nature != Nature::rounding);
  });
  if (chosen != suspects.end()) {
    // Partial sums that are cut differently have nothing in common.
    const bool is_recut = variation.outcome == Outcome::rounding && is_resized(*chosen->mismatch);
    variation.first = locator.describe(*chosen->mismatch, is_recut ? findings::ValueDifference{} : chosen->values);
    variation.first->nature = variation.outcome == Outcome::rounding ? Nature::rounding : chosen->nature;
  }
  for (const Diagnostic& cause : causes_) {
    const bool is_relevant = chosen != suspects.end() && is_about(cause, chosen->mismatch->series->first);
    if (is_relevant || (variation.outcome == Outcome::changes && (chosen == suspects.end() || !chosen->is_explained)))
      variation.causes.push_back(cause);
  }
  if (variation.outcome < Outcome::unprinted) variation.causes.clear();
  variation.causes.resize(std::min(variation.causes.size(), kMostCauses));
  variation.new_errors.resize(std::min(variation.new_errors.size(), kMostCauses));
  return variation;
}

}  // namespace warpsan::vary
