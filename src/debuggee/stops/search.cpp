#include "debuggee/stops/search.h"

#include <algorithm>

#include "engine/access/resolve.h"
#include "engine/kernel.h"
#include "engine/run/block.h"

namespace warpsan::debuggee {
namespace {

using engine::AccessSite;
using engine::Warp;
using Kind = Quarry::Kind;

/// Some evidence adds the real calls that led to the instruction, and some does not.
bool is_same_instruction(const findings::DeviceSite& a, const findings::DeviceSite& b) {
  const auto [in_a, in_b] = std::ranges::mismatch(a.frames, b.frames);
  return a.ptx_line == b.ptx_line && (in_a == a.frames.end() || in_b == b.frames.end());
}

bool is_at(const Visit& visit, const Warp& warp, const AccessSite& site) {
  const compile::Code& code = warp.kernel->code;
  const ptx::Instruction* instruction = code.sites[site.instruction->site].instruction;
  return warp.block->position == visit.thread.block && instruction != nullptr &&
         instruction->ptx_line == visit.site.ptx_line && !site.access.fetch &&
         is_same_instruction(code.describe(site.instruction->site), visit.site);
}

LaneMask lane_of(const Visit& visit, const Warp& warp) {
  const uint64_t thread = remote::index_in(warp.block->launch().block, visit.thread.thread).value_or(0);
  return thread / kWarpSize == warp.index ? warp.active & lane_bit(thread % kWarpSize) : 0;
}

std::string side_of_race(findings::AccessKind kind) {
  using enum findings::AccessKind;
  if (kind == atomic) return "the race's atomic update";
  return kind == read ? "the race's read" : "the race's write";
}

}  // namespace

std::vector<Dim3> Search::blocks() const {
  std::vector<Dim3> all{lead_.quarry.visit.thread.block};
  if (lead_.quarry.rival) all.push_back(lead_.quarry.rival->thread.block);
  return all;
}

std::optional<unsigned> Search::lane_that_touches(const Visit& visit, Warp& warp, const AccessSite& site) const {
  const LaneMask lane = lane_of(visit, warp);
  if (lane == 0 || !is_at(visit, warp, site)) return std::nullopt;
  const auto target = engine::resolve_silently(warp, engine::lane_access(warp, site, first_lane(lane)));
  const Quarry& quarry = lead_.quarry;
  const bool touches =
      target && target->offset < quarry.offset + quarry.bytes && target->offset + site.access.bytes() > quarry.offset;
  return touches ? std::optional(first_lane(lane)) : std::nullopt;
}

std::optional<unsigned> Search::at_race(Warp& warp, const AccessSite& site, uint64_t barriers) {
  const Quarry race = lead_.quarry;
  const std::array sides{race.rival.value_or(race.visit), race.visit};
  const auto quarry_for = [&](size_t side) {
    return Quarry{.kind = Kind::access,
                  .visit = sides.at(side),
                  .offset = race.offset,
                  .bytes = race.bytes,
                  .earlier_accesses = seen_.at(side).count - 1,
                  .description = side_of_race(seen_.at(side).kind)};
  };
  const bool barriers_count = race.is_strict && sides[0].thread.block == sides[1].thread.block;
  for (size_t side = 0; side < sides.size(); ++side) {
    const std::optional<unsigned> lane = lane_that_touches(sides.at(side), warp, site);
    if (!lane) continue;
    seen_.at(side) = {seen_.at(side).count + 1, barriers, site.access.kind};
    const Seen& other = seen_.at(1 - side);
    if (other.count == 0 || (barriers_count && other.barriers != barriers)) continue;
    lead_ = {quarry_for(side), quarry_for(1 - side)};
    return lane;
  }
  return std::nullopt;
}

std::optional<unsigned> Search::at_load(Warp& warp, const AccessSite& site) {
  Quarry& quarry = lead_.quarry;
  if (site.access.kind == findings::AccessKind::write || !is_at(quarry.visit, warp, site)) return std::nullopt;
  for (const unsigned lane : EachLane{quarry.is_strict ? lane_of(quarry.visit, warp) : warp.active}) {
    const auto target = engine::resolve_silently(warp, engine::lane_access(warp, site, lane));
    for (unsigned byte = 0; target && byte < site.access.bytes(); ++byte) {
      if (!target->definedness(warp).is_defined(target->byte(lane, byte))) return lane;
    }
  }
  return std::nullopt;
}

std::optional<unsigned> Search::at_access(Warp& warp, const AccessSite& site, uint64_t barriers) {
  if (kind() == Kind::undefined_load) return at_load(warp, site);
  if (kind() == Kind::race) return at_race(warp, site, barriers);
  const std::optional<unsigned> lane =
      kind() == Kind::access ? lane_that_touches(lead_.quarry.visit, warp, site) : std::nullopt;
  return lane && seen_[0].count++ == lead_.quarry.earlier_accesses ? lane : std::nullopt;
}

bool Search::is_finding(const findings::Evidence& evidence) const {
  if (kind() != Kind::finding || evidence.index() != lead_.quarry.evidence) return false;
  const std::optional<Visit> culprit = culprit_of(evidence);
  return culprit && is_same_instruction(culprit->site, lead_.quarry.visit.site);
}

}  // namespace warpsan::debuggee
