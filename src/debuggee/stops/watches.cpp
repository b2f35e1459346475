#include "debuggee/stops/watches.h"

#include <fmt/format.h>

#include <algorithm>

#include "debuggee/history/parts.h"
#include "engine/run/block.h"
#include "values/printing.h"
#include "values/types.h"

namespace warpsan::debuggee {
namespace {

using findings::AccessKind;
using remote::Watched;
using values::Error;

bool sees(Watched watched, AccessKind kind) {
  return watched == Watched::accesses || kind == AccessKind::atomic ||
         (watched == Watched::reads) == (kind == AccessKind::read);
}

uint32_t thread_number(const Lane& lane) { return lane.warp.index * kWarpSize + lane.number; }

/// From an array to the element that holds a byte.
void narrow(Watches::Touch& touch, uint64_t byte) {
  while (values::stripped(touch.watched.type)->kind == values::TypeKind::array) {
    const uint64_t step = values::size_of(values::stripped(touch.watched.type)->target);
    touch.element += fmt::format("[{}]", byte / step);
    touch.watched = values::element_of(touch.watched, static_cast<int64_t>(byte / step));
    byte %= step;
  }
}

}  // namespace

uint64_t owner_of(const engine::Region& shared, const engine::Block& user) {
  return user.cluster != nullptr ? user.index - user.rank + shared.rank : user.index;
}

std::string Watches::add(const remote::AddWatch& request, const Lane& lane, const std::shared_ptr<Twin>& twin) {
  ThreadView view(lane, request.what.focus.frame);
  const values::Expression expression(request.what.text);
  if (expression.assigns()) throw Error("an expression that assigns cannot be watched");
  Watch watch{.number = request.number, .watched = request.watched, .twin = twin, .value = expression.evaluate(view)};
  watch.block = lane.warp.block->index;
  watch.size = values::size_of(watch.value);
  const Spot spot = watch.value.address ? view.locate(*watch.value.address, watch.size) : Spot{};
  if (!spot.allocation && lane.kept == nullptr) throw Error("this block runs at full speed; `rewind` it first");
  watch.allocation = spot.allocation;
  watch.offset = spot.offset;
  std::string what =
      fmt::format("{} bytes of {}", watch.size, spot.allocation ? "global memory" : "this block's shared memory");
  if (spot.shared != nullptr) {
    watch.block = owner_of(*spot.shared, *lane.warp.block);
    watch.array = spot.shared->shared_array;
  } else if (!spot.allocation) {
    if (request.watched != Watched::writes) throw Error("reads can be watched only in shared and global memory");
    watch.own = {expression, thread_number(lane), view.frame(), lane.frames().size() - 1 - request.what.focus.frame,
                 values::to_text(watch.value, view)};
    what = "its value in this thread";
  }
  watches_.push_back(std::move(watch));
  return what;
}

void Watches::end_if(const std::function<bool(const Watch&)>& has_ended) {
  watches_.remove_if([&](const Watch& watch) {
    if (!has_ended(watch)) return false;
    ended_.push_back(watch.number);
    return true;
  });
}

void Watches::follow(const remote::Plan& plan) {
  for (auto watch = watches_.begin(); watch != watches_.end();) {
    const auto trigger = std::ranges::find(plan.triggers, watch->number, &remote::Trigger::number);
    if (trigger == plan.triggers.end()) {
      watch = watches_.erase(watch);
      continue;
    }
    watch->is_enabled = trigger->is_enabled;
    (watch++)->condition = Condition(*trigger);
  }
}

void Watches::end_in_block(std::optional<uint64_t> index) {
  end_if([&](const Watch& watch) {
    return watch.allocation ? !watch.allocation->live || watch.twin.expired() : !index || watch.block == *index;
  });
}

bool Watches::are_any_awake() const {
  return std::ranges::any_of(watches_, [&](const Watch& watch) { return is_awake(watch); });
}

bool Watches::wants_any(uint64_t first, uint64_t end, const engine::RacePlan::Footprint& footprint,
                        bool with_global_writes) const {
  return std::ranges::any_of(watches_, [&](const Watch& watch) {
    if (!watch.allocation) return watch.block >= first && watch.block < end;
    races::ClassSet classes = footprint.anywhere;
    for (const auto& [allocation, own] : footprint.allocations)
      classes |= allocation == watch.allocation.get() ? own : 0;
    if (watch.watched == Watched::writes) classes &= with_global_writes ? races::kWritingClasses : 0;
    return is_awake(watch) && classes != 0;
  });
}

bool Watches::watches_writes_to(const memory::Allocation& allocation) const {
  return std::ranges::any_of(watches_, [&](const Watch& watch) { return sees_writes_to(watch, allocation); });
}

void Watches::for_each_store(const memory::Allocation& allocation, const WriteLog& log,
                             const std::function<void(const WriteLog::Store&)>& visit) const {
  for (const Watch& watch : watches_) {
    if (sees_writes_to(watch, allocation)) log.for_each(watch.offset, watch.offset + watch.size, visit);
  }
}

void Watches::add_touches(const Watch& watch, const Lane& any, const engine::AccessSite& site, const engine::Part& part,
                          std::vector<Touch>& found) {
  const engine::Region& region = *part.region;
  if (region.allocation != watch.allocation.get() || part.offset >= watch.offset + watch.size) return;
  if (!watch.allocation && (region.shared_array != watch.array || owner_of(region, *any.warp.block) != watch.block))
    return;
  for (const unsigned lane : EachLane{part.lanes}) {
    const uint64_t offset = part.offset + part.pattern.offsets[lane];
    if (offset >= watch.offset + watch.size || offset + site.access.bytes() <= watch.offset) continue;
    const ThreadView view(any.beside(lane), 0);
    Touch& touch = found.emplace_back(Touch{.number = watch.number, .lane = lane, .watched = watch.value});
    // Another block's array is read through the address that the access has.
    touch.watched.address = view.generic_address(site.access.space, region.address) + watch.offset;
    narrow(touch, std::max(offset, watch.offset) - watch.offset);
    if (site.access.kind != AccessKind::read) touch.old_value = values::to_text(touch.watched, view);
  }
}

std::vector<Watches::Touch> Watches::touches(const Lane& any, const engine::AccessSite& site) const {
  std::vector<Touch> found;
  for (const Watch& watch : watches_) {
    if (!is_awake(watch) || watch.own || !sees(watch.watched, site.access.kind)) continue;
    for_each_part(any.warp, site, [&](const engine::Part& part) { add_touches(watch, any, site, part, found); });
  }
  return found;
}

bool Watches::confirm(Touch& touch, const Lane& lane) const {
  const Watch& watch = *std::ranges::find(watches_, touch.number, &Watch::number);
  if (!watch.own) touch.value = values::to_text(touch.watched, ThreadView(lane, 0));
  return watch.condition.holds(lane, lane.own_frame(), touch.error);
}

std::vector<Watches::Touch> Watches::changes(const Lane& any) {
  std::vector<Touch> found;
  std::vector<unsigned> left;
  for (Watch& watch : watches_) {
    if (!watch.own || watch.block != any.warp.block->index || watch.own->thread / kWarpSize != any.warp.index) continue;
    Own& own = *watch.own;
    const Lane lane = any.beside(own.thread % kWarpSize);
    if (!has_lane(any.warp.active, lane.number)) continue;
    const std::vector<Frame> frames = lane.frames();
    if (frames.size() <= own.depth ||
        !frames.rbegin()[static_cast<ptrdiff_t>(own.depth)].is_in_same_function(own.frame)) {
      left.push_back(watch.number);
      continue;
    }
    try {
      ThreadView view(lane, frames.size() - 1 - own.depth);
      const values::Value value = own.expression.evaluate(view);
      if (value.is_optimised_out) continue;
      std::string text = values::to_text(value, view);
      if (text != own.value && is_awake(watch))
        found.push_back({.number = watch.number, .lane = lane.number, .old_value = own.value, .value = text});
      own.value = std::move(text);
    } catch (const Error&) {
      continue;  // Its variable is out of scope for now.
    }
  }
  if (!left.empty()) end_if([&](const Watch& watch) { return std::ranges::count(left, watch.number) != 0; });
  return found;
}

unsigned Watches::touched_by(const memory::Allocation& allocation, const HostWrite& write) const {
  for (const Watch& watch : watches_) {
    if (!sees_writes_to(watch, allocation)) continue;
    for (uint64_t byte = watch.offset; byte < watch.offset + watch.size; ++byte) {
      if (write.covers(byte)) return watch.number;
    }
  }
  return 0;
}

}  // namespace warpsan::debuggee
