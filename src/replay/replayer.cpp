#include "replay/replayer.h"

#include <algorithm>
#include <utility>

#include "engine/access/effects.h"
#include "memory/host_view.h"
#include "replay/compare.h"

namespace warpsan::replay {
namespace {

using findings::Difference;
using findings::FindingId;
using findings::Obstacle;
using Nature = Difference::Nature;

constexpr const char* kRounding =
    "some results differ from the GPU's only by rounding, which atomics, fused operations and approximations explain";
constexpr const char* kOrder = "some results differ from the GPU's only by the order of atomics, which is not fixed";
constexpr const char* kClock = "some results differ from the GPU's in kernels that read a clock";

template <typename... Kinds>
bool is_one_of(const findings::Finding& finding) {
  return (std::holds_alternative<Kinds>(finding.evidence) || ...);
}

FindingId cause_of_fault(const Emulation& emulation) {
  using namespace findings;  // NOLINT(google-build-using-namespace)
  const auto could_fault = [](const Emulation::Sent& sent) {
    return is_one_of<BadAccess, BadMatrixAccess, DeviceAbort, BadDeviceFree, WarpMaskMismatch, BarrierDivergence>(
        *sent.finding);
  };
  const auto& sent = emulation.sent;
  if (!emulation.is_complete() && !sent.empty() && could_fault(sent.back())) return sent.back().id;
  const auto first = std::ranges::find_if(sent, could_fault);
  if (first != sent.end()) return first->id;
  const auto is_wild = [](const Emulation::Sent& each) {
    const auto* use = std::get_if<UndefinedUse>(&each.finding->evidence);
    return use != nullptr && use->as == UndefinedUse::As::address;
  };
  const auto wild = std::ranges::find_if(sent, is_wild);
  return wild != sent.end() ? wild->id : 0;
}

using UndefinedResults = std::map<const capture::Buffer*, FindingId>;

UndefinedResults report_undefined_results(const capture::Capture& capture, const Emulation& emulation,
                                          findings::Channel& channel) {
  UndefinedResults results;
  for (const capture::Buffer& buffer : capture.buffers) {
    auto use = memory::worst_stored_value(emulation.placement.of(buffer), findings::UndefinedUse::As::replay_result);
    if (use && use->computed)
      results[&buffer] = channel.report({std::move(*use), emulation.launched.back().step.launch});
  }
  return results;
}

/// Prefers a finding on that very buffer. Races that are only warnings change no value.
FindingId cause_of_difference(const Mismatch& mismatch, const Emulation& emulation, const UndefinedResults& undefined) {
  const FindingId undefined_result = undefined.contains(mismatch.buffer) ? undefined.at(mismatch.buffer) : 0;
  if (undefined_result != 0 && mismatch.is_undefined) return undefined_result;
  const uint64_t object = emulation.placement.of(*mismatch.buffer).object.id;
  FindingId cause = 0;
  for (const auto& [finding, id] : emulation.sent) {
    const auto* race = std::get_if<findings::DataRace>(&finding->evidence);
    if (race != nullptr && !race->pairs.front().is_error) continue;
    if (race != nullptr && race->object.id == object) return id;
    if (cause == 0 && !is_one_of<findings::RaceCheckCutShort>(*finding)) cause = id;
  }
  return cause != 0 ? cause : undefined_result;
}

struct Traits {
  findings::Effect atomics;
  bool may_round_otherwise = false, reads_clock = false;

  bool may_round() const { return may_round_otherwise || atomics.adds_floats; }
  bool order_may_matter() const { return atomics.sees_order || atomics.adds_floats; }
};

Traits traits_of(const Emulation& emulation) {
  Traits traits;
  for (const Emulation::Launched& kernel : emulation.launched) {
    engine::describe_atomics(traits.atomics, *kernel.outline.kernel);
    traits.may_round_otherwise |= kernel.outline.may_round_otherwise;
    traits.reads_clock |= kernel.result.read_clock;
  }
  return traits;
}

/// The note for a difference that a correct program allows; or null.
const char* excuse_for(const findings::ValueDifference& values, const Traits& traits) {
  if (values.is_close && traits.may_round()) return kRounding;
  if (values.is_permutation && traits.atomics.sees_order) return kOrder;
  return traits.reads_clock ? kClock : nullptr;
}

Difference describe(const Mismatch& mismatch, const capture::Capture& capture, const Emulation& emulation) {
  Difference difference{.gpu = capture.gpu.name,
                        .number = capture.number,
                        .object = emulation.placement.of(*mismatch.buffer).object,
                        .element_bytes = mismatch.values.element_bytes,
                        .differing = mismatch.values.differing,
                        .compared = mismatch.values.compared,
                        .stores = mismatch.stores};
  for (const auto& [offset, on_gpu, emulated] : mismatch.values.shown)
    difference.shown.push_back({offset, on_gpu.value_or(""), emulated.value_or("")});
  return difference;
}

}  // namespace

/// A difference that is a finding, unless the order of atomics turns out to change that buffer.
struct Replayer::Suspect {
  Difference difference;
  std::optional<findings::LaunchInfo> launch;
  const capture::Buffer* buffer;
  std::optional<uint64_t> digest;  ///< If the order may matter.
};

Verdict Replayer::emulate(const capture::Capture& capture, std::vector<Suspect>& suspects) {
  Emulation emulation(capture, programs, options_, &channel_);
  Verdict verdict{cause_of_fault(emulation), !emulation.sent.empty(), emulation.obstruction};
  for (const Emulation::Launched& kernel : emulation.launched) verdict.output += kernel.result.output;
  if (!emulation.is_complete() || emulation.launched.empty()) return verdict;

  const UndefinedResults undefined = report_undefined_results(capture, emulation, channel_);
  verdict.has_findings |= !undefined.empty();
  if (options_.blocks || emulation.obstruction.obstacle != Obstacle::none) return verdict;

  const Traits traits = traits_of(emulation);
  const auto is_compared = [](const capture::Buffer& buffer) { return buffer.after.has_value(); };
  // If the order of atomics matters, the GPU may have other values in its heap.
  if (std::ranges::any_of(capture.buffers, is_compared) && !verdict.has_findings && !traits.atomics.sees_order)
    heap_suits_ = capture.number + 1;
  for (const Mismatch& mismatch : compare(capture, emulation, programs.heap)) {
    const FindingId cause = cause_of_difference(mismatch, emulation, undefined);
    if (const char* excuse = cause == 0 ? excuse_for(mismatch.values, traits) : nullptr) {
      channel_.note(excuse);
      continue;
    }
    const Emulation::Launched& writer = mismatch.writer != nullptr ? *mismatch.writer : emulation.launched.back();
    Suspect& suspect =
        suspects.emplace_back(describe(mismatch, capture, emulation), writer.step.launch, mismatch.buffer);
    suspect.difference.cause = cause;
    if (cause != 0) suspect.difference.nature = Nature::by_finding;
    if (cause == 0 && traits.may_round()) suspect.difference.nature = Nature::maybe_rounding;
    if (cause == 0 && traits.order_may_matter()) suspect.digest = digest_of(*mismatch.buffer, emulation);
  }
  return verdict;
}

void Replayer::clear_by_order(const capture::Capture& capture, std::vector<Suspect>& suspects) {
  constexpr uint64_t kSeeds = 3;
  findings::Options other = options_;
  other.workers = 1;
  for (other.seed = 1; other.seed <= kSeeds; ++other.seed) {
    if (std::ranges::none_of(suspects, [](const Suspect& each) { return each.digest.has_value(); })) return;
    heap_suits_ = 0;
    programs.heap.clear();
    const Emulation emulation(capture, programs, other, nullptr);
    const auto varies = [&](const Suspect& each) {
      return each.digest && each.digest != digest_of(*each.buffer, emulation);
    };
    if (emulation.is_complete() && std::erase_if(suspects, varies) != 0) channel_.note(kOrder);
  }
}

void Replayer::report(const Suspect& suspect) {
  FindingId& first = suspect.difference.nature == Nature::maybe_rounding ? first_warning_ : first_error_;
  if (first != 0) return channel_.count_repeat(first);
  first = channel_.report({suspect.difference, suspect.launch});
}

Verdict Replayer::replay(const capture::Capture& capture) {
  if (std::exchange(heap_suits_, 0) != capture.number) programs.heap.clear();
  try {
    std::vector<Suspect> suspects;
    Verdict verdict = emulate(capture, suspects);
    clear_by_order(capture, suspects);
    if (suspects.empty()) return verdict;
    report(*std::ranges::min_element(suspects, {}, [](const Suspect& each) { return each.difference.nature; }));
    verdict.has_findings = true;
    return verdict;
  } catch (Obstructed& obstruction) {
    return {.obstruction = std::move(obstruction)};
  } catch (const std::bad_alloc&) {
    return {.obstruction = {Obstacle::too_large}};
  }
}

void Replayer::conclude(const Verdict& verdict, FindingId fault, std::optional<findings::LaunchInfo> launch) {
  const auto& [obstacle, detail] = verdict.obstruction;
  if (fault != 0 || obstacle != Obstacle::none)
    channel_.report({findings::Replay{fault, verdict.fault_cause, obstacle, detail}, std::move(launch)});
}

std::optional<findings::LaunchInfo> launch_of(const capture::Capture& capture) {
  const auto* kernel = capture.steps.size() == 1 ? std::get_if<capture::Kernel>(capture.steps.data()) : nullptr;
  return kernel != nullptr ? std::optional(kernel->launch) : std::nullopt;
}

}  // namespace warpsan::replay
