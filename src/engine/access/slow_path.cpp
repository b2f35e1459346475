#include <algorithm>

#include "engine/access/dispatch.h"
#include "engine/access/resolve.h"
#include "engine/run/grid.h"
#include "engine/undefined/in_memory.h"

namespace warpsan::engine {
namespace {

using memory::AccessPattern;

/// The lanes among `candidates` that are in the same object as the first of them, with their pattern.
struct Neighbours {
  AccessPattern pattern{};
  LaneMask lanes = 0;
  uint64_t offset = 0;
};

Neighbours gather_neighbours(const Warp& warp, const AccessSite& site, const Target& first, LaneMask candidates) {
  const LocatedLanes& located = pattern_of(&warp.kernel->ops[site.pc], warp);
  const uint64_t origin = located.offset_of(first_lane(candidates));
  const unsigned bytes = site.access.bytes();
  const auto offset_of = [&](unsigned lane) { return first.offset + located.offset_of(lane) - origin; };

  Neighbours found{.offset = first.offset};
  for (const unsigned lane : EachLane{candidates}) {
    const uint64_t offset = offset_of(lane);
    const uint64_t distance = offset - first.offset;
    // Whether a frame is alive depends on the lane's calls, which are all alike only if there are none.
    const bool is_inside = first.region != nullptr ? offset <= first.region->size - bytes
                                                   : distance == 0 && warp.storage->calls[lane].empty();
    const bool is_near = distance + AccessPattern::kMaxSpan / 2 < AccessPattern::kMaxSpan;
    if (found.lanes != 0 && (!is_inside || !is_near || distance % bytes != 0)) continue;
    found.lanes |= lane_bit(lane);
    found.offset = std::min(found.offset, offset);
  }
  AccessPattern& pattern = found.pattern;
  for (const unsigned lane : EachLane{found.lanes}) {
    pattern.offset_bits |= pattern.offsets[lane] = offset_of(lane) - found.offset;
    pattern.span = std::max(pattern.span, pattern.offsets[lane]);
  }
  pattern.shape = pattern.span == 0 ? AccessPattern::Shape::uniform : AccessPattern::Shape::scattered;
  return found;
}

bool can_remember(const Region* region) {
  return region != nullptr &&
         (region->allocation == nullptr || region->allocation->object.kind != findings::ObjectKind::device_heap);
}

void trace_partial_read(Warp& warp, uint32_t index, LaneAccess access, uint64_t bytes) {
  access.bytes = 1;
  const std::optional<Target> target = bytes != 0 ? resolve_silently(warp, access) : std::nullopt;
  if (!target || target->region == nullptr || target->region->exposure < warp.least_traced) return;
  const uint64_t end = access.address + std::min(bytes, target->region->size - target->offset);
  warp.block->worker->tracer.add_bytes(*warp.kernel, index, *target->region, {access.address, end});
}

}  // namespace

void access_slowly(const isa::Op* op, isa::Lanes& lanes) {
  const Warp& warp = Warp::of(lanes);
  const AccessSite& site = site_of(op, warp);
  const bool is_local = compile::window_of(lowest_address(op, warp)) == compile::Window::local;
  if (is_local && site.access.space == ptx::Space::generic && site.on_stack != nullptr) return site.on_stack(op, lanes);
  access_lane_by_lane(op, lanes);
}

void access_lane_by_lane(const isa::Op* op, isa::Lanes& lanes) {
  Warp& warp = Warp::of(lanes);
  const AccessSite& site = site_of(op, warp);
  const LocatedLanes& located = pattern_of(op, warp);
  for (LaneMask remaining = warp.active; remaining != 0;) {
    const unsigned lane = first_lane(remaining);
    const std::optional<Target> target = resolve(warp, lane_access(warp, site, lane));
    if (!target) {
      // A bad store never lands, and a bad load gives a zero that leads to no further finding.
      for (const compile::Reg result : site.instruction->results) warp.write(result, lane, {});
      remaining &= ~lane_bit(lane);
      if (!warp.block->has_trapped()) continue;
      // How far the other lanes stray tells an index that is one too large from a missing guard.
      for (const unsigned other : EachLane{remaining}) resolve(warp, lane_access(warp, site, other));
      return;
    }
    if (can_remember(target->region)) warp.regions[op->options] = target->region;
    const Neighbours part = gather_neighbours(warp, site, *target, remaining);
    const bool is_whole = part.lanes == warp.active && located.shape != AccessPattern::Shape::far_apart;
    site.perform(op, warp, {target->region, part.offset, is_whole ? located : part.pattern, part.lanes});
    remaining &= ~part.lanes;
  }
  finish_access(op, warp);
}

void load_partly(const isa::Op* op, isa::Lanes& lanes) {
  Warp& warp = Warp::of(lanes);
  const AccessSite& site = site_of(op, warp);
  const std::vector<compile::Reg>& words = site.instruction->results;
  for (const unsigned lane : EachLane{warp.active}) {
    const uint64_t count = warp.bits(site.instruction->sources[compile::Access::kFirstValue], lane);
    for (unsigned word = 0; word < words.size(); ++word) {
      LaneAccess access = lane_access(warp, site, lane);
      access.address += uint64_t{4} * word;
      const uint64_t bytes =
          std::clamp<uint64_t>(count, uint64_t{4} * word, uint64_t{4} * word + 4) - uint64_t{4} * word;
      warp.write(words[word], lane, read_bytes(warp, access, bytes).value_or(LaneValue{}));
      if (warp.block->has_trapped()) return;
      trace_partial_read(warp, op->options, access, bytes);
    }
  }
  finish_access(op, warp);
}

}  // namespace warpsan::engine
