#include "report/explain/race.h"

#include <fmt/core.h>

#include <algorithm>

#include "report/explain/device_access.h"
#include "report/explain/explain.h"
#include "report/source/sources.h"
#include "support/lane_mask.h"
#include "support/text.h"

namespace warpsan::report {
namespace {

using findings::AccessKind;
using findings::DataRace;
using findings::RacingAccess;
using findings::RacingPair;
using Between = RaceScene::Between;

uint64_t warp_of(const RacingAccess& access, const Context& context) {
  const Dim3 size = context.launch() ? context.launch()->block : Dim3{};
  const Dim3 thread = access.thread.thread;
  return (thread.x + uint64_t{size.x} * (thread.y + uint64_t{size.y} * thread.z)) / kWarpSize;
}

Between distance_of(const RacingPair& pair, const Context& context) {
  if (pair.first.thread.block != pair.second.thread.block) return Between::blocks;
  return warp_of(pair.first, context) != warp_of(pair.second, context) ? Between::warps : Between::lanes;
}

Label label_for(const RacingAccess& access, Between between, const findings::Object& object, const Context& context) {
  Label label = label_access(access.site, access.kind, access.bytes, access.thread, object, context);
  if (between != Between::blocks) label.text += fmt::format(", warp {}", warp_of(access, context));
  return label;
}

/// The other lines that race on the object are named without an example of their own.
void add_other_lines(const DataRace& race, const Context& context, std::vector<Label>& labels) {
  for (const RacingPair& pair : race.pairs) {
    if (pair.is_error != race.pairs.front().is_error) continue;
    for (const RacingAccess* access : {&pair.first, &pair.second}) {
      Label label = label_for(*access, Between::blocks, race.object, context);
      const auto is_same = [&](const Label& known) {
        return known.role == label.role && known.place.key() == label.place.key();
      };
      if (std::ranges::any_of(labels, is_same)) continue;
      label.text = fmt::format("this {} races too", access->kind == AccessKind::atomic ? "atomic update" : label.role);
      labels.push_back(std::move(label));
    }
  }
}

/// In the singular.
std::string name_element(const DataRace& race, const RacingPair& pair, const Context& context) {
  const std::string element = context.element(race.object, static_cast<int64_t>(pair.offset), pair.bytes);
  return element.starts_with("bytes ") ? "the value at " + element : element;
}

void add_extent(const RaceScene& scene, Diagnostic& diagnostic) {
  const uint64_t lowest = std::ranges::min(scene.race.pairs, {}, &RacingPair::lowest).lowest;
  const uint64_t end = std::ranges::max(scene.race.pairs, {}, &RacingPair::end).end;
  const auto size = static_cast<uint32_t>(scene.pair.bytes);
  if (end - lowest <= size) return;
  const bool in_elements = scene.context.is_element(scene.race.object, static_cast<int64_t>(scene.pair.offset), size);
  const uint64_t unit = in_elements ? size : 1;
  diagnostic.sections.push_back(
      {"extent", fmt::format("the races lie between {} {} and {}; one pair of accesses is shown",
                             in_elements ? "elements" : "bytes", lowest / unit, (end - 1) / unit)});
}

}  // namespace

const RacingPair& pair_to_explain(const DataRace& race, const Context& context) {
  const RacingPair& front = race.pairs.front();
  return *std::ranges::max_element(race.pairs, {}, [&](const RacingPair& pair) {
    const bool reads = pair.first.kind == AccessKind::read || pair.second.kind == AccessKind::read;
    return std::tuple(pair.cause == front.cause && pair.is_error == front.is_error, distance_of(pair, context), reads);
  });
}

std::optional<Edit> edit_beside(const Place& place, Edit::Action action, std::string text, const Context& context) {
  if (!place.has_line()) return std::nullopt;
  Frame above = place.frames.front();
  std::string_view before;
  while (before.empty() && --above.line > 0) before = trimmed(context.sources().code(above));
  const bool starts_statement =
      before.starts_with('#') || before.ends_with(';') || before.ends_with('{') || before.ends_with('}');
  const std::string code = context.code(place);
  const bool ends_statement = code.ends_with(';') || code.ends_with("{}");
  if (!starts_statement || code.starts_with('}') || code.starts_with("else")) return std::nullopt;
  if (action == Edit::Action::insert_after && !ends_statement) return std::nullopt;
  return Edit{action, place.frames.front(), std::move(text)};
}

Diagnostic explain(const DataRace& race, const Context& context) {
  const RacingPair& pair = pair_to_explain(race, context);
  const Between between = distance_of(pair, context);
  Diagnostic diagnostic{.kind = Kind::data_race,
                        .severity = pair.is_error ? Severity::error : Severity::warning,
                        .labels = {label_for(pair.second, between, race.object, context),
                                   label_for(pair.first, between, race.object, context)},
                        .count = 0,
                        .unit = "racing pair",
                        .merge_key = context.key(race.object)};
  const RaceScene scene{race,
                        pair,
                        context,
                        diagnostic.labels[1].place,
                        diagnostic.labels[0].place,
                        between,
                        name_element(race, pair, context)};
  for (const RacingPair& each : race.pairs) diagnostic.count += each.count;
  add_other_lines(race, context, diagnostic.labels);
  diagnostic.sections.push_back(context.describe(race.object));
  add_extent(scene, diagnostic);
  advise_on_race(scene, diagnostic);
  if (is_texture_fetch(pair.first.site) || is_texture_fetch(pair.second.site)) {
    diagnostic.help = {
        {"no barrier helps, since a fetch need not see what its own launch writes. Write to a second "
         "buffer or array, and swap the two between launches"}};
  }
  return diagnostic;
}

Diagnostic explain(const findings::RaceCheckCutShort& /*evidence*/, const Context& /*context*/) {
  return {.kind = Kind::unsupported,
          .headline =
              "a block synchronised more often than warpsan can count in a grid this large, and the rest of it was "
              "not checked for races",
          .help = {{"check the kernel with fewer blocks or fewer iterations"}}};
}

}  // namespace warpsan::report
