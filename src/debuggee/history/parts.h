#pragma once

#include "engine/access/dispatch.h"

namespace warpsan::debuggee {

/// Just before an access, calls `visit(part)` for each piece of it that will reach shared or global memory.
void for_each_part(engine::Warp& warp, const engine::AccessSite& site, const auto& visit) {
  if (site.access.fetch || site.access.space == ptx::Space::local) return;
  const isa::Op* op = &warp.kernel->ops[site.pc];
  const engine::LocatedLanes& pattern = engine::pattern_of(op, warp);
  const uint64_t address = engine::lowest_address(op, warp);
  const bool are_near = engine::is_aligned(address, pattern, site.access.bytes());
  if (are_near && compile::window_of(address) == compile::Window::local) return;

  const engine::Region* usual = warp.regions[site.access.index];
  const uint64_t offset = address - usual->address;
  if (are_near && offset < usual->size && usual->size - offset >= uint64_t{pattern.span} + site.access.bytes())
    return visit(engine::Part{usual, offset, pattern, warp.active});

  for (LaneMask rest = warp.active; rest != 0;) {
    const auto target = engine::resolve_silently(warp, engine::lane_access(warp, site, first_lane(rest)));
    if (!target || target->region == nullptr) {
      rest &= rest - 1;
      continue;
    }
    const engine::Neighbours near = engine::gather_neighbours(warp, site, *target, rest);
    visit(engine::Part{target->region, near.lowest.offset, near.pattern, near.lanes});
    rest &= ~near.lanes;
  }
}

}  // namespace warpsan::debuggee
