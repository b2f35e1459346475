#include "engine/access/resolve.h"

#include <sys/mman.h>

#include <algorithm>
#include <functional>

#include "engine/access/dispatch.h"
#include "engine/race_check/launch_races.h"
#include "engine/run/grid.h"
#include "support/page.h"

namespace warpsan::engine {
namespace {

using compile::Window;
using findings::AccessKind;
using findings::BadAccess;
using findings::ObjectKind;
using memory::AccessPattern;
using ptx::Space;
using Shape = AccessPattern::Shape;
using Problem = BadAccess::Problem;

// A GPU maps device memory in pages of 2 MiB, and faults only outside them.
constexpr int64_t kDevicePage = 2 << 20;
constexpr uint64_t kNullPage = 1 << 20;
// An H100 sets shared memory aside in these units.
constexpr uint64_t kSharedUnit = 128;
constexpr int64_t kReservedShared = compile::SharedAddress::kReservedBytes;

struct Verdict {
  std::optional<Target> target;  ///< Also for a bad access, if it is near an object.
  std::optional<Problem> problem;
  Trap trap = Trap::none;
};

/// How far outside an object of this size the access reaches; 0 if it is inside.
int64_t overshoot(int64_t offset, unsigned bytes, uint64_t size) {
  return offset < 0 ? -offset : std::max<int64_t>(0, offset + bytes - static_cast<int64_t>(size));
}

Target within(const Region& region, uint64_t address) {
  const uint64_t offset = address - region.address;
  return {.region = &region, .offset = offset, .offset_in_object = static_cast<int64_t>(offset)};
}

Verdict judge_unknown(uint64_t address) {
  Problem problem = Problem::wild_pointer;
  unsigned char resident = 0;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel is asked whether the page is mapped.
  if (mincore(reinterpret_cast<void*>(address / kPage * kPage), 1, &resident) == 0) problem = Problem::host_pointer;
  if (address < kNullPage || -address < kNullPage) problem = Problem::null_pointer;
  return {.problem = problem, .trap = Trap::illegal_address};
}

Verdict judge_global(Warp& warp, const LaneAccess& access) {
  Worker& worker = *warp.block->worker;
  const Region* region = worker.regions.find(warp.kernel->memory, *worker.grid.races, access.address);
  if (region == nullptr && warp.kernel->memory.reserves(access.address)) {
    // An unsigned 32-bit index that went below 0 lands 2^32 elements after its array.
    region =
        worker.regions.find(warp.kernel->memory, *worker.grid.races, access.address - (uint64_t{access.bytes} << 32));
    if (region == nullptr) return {.problem = Problem::wild_pointer, .trap = Trap::illegal_address};
  }
  if (region == nullptr) return judge_unknown(access.address);
  const Target target = within(*region, access.address);
  const findings::Object& object = region->allocation->object;
  const int64_t outside = overshoot(target.offset_in_object, access.bytes, object.size);
  if (!region->allocation->live) {
    const bool is_unmapped = object.size >= kDevicePage || (object.freed && object.freed->call == "cudaDeviceReset");
    return {target, Problem::use_after_free, is_unmapped ? Trap::illegal_address : Trap::none};
  }
  if (!is_reachable(worker.grid.device, *region->allocation))
    return {target, Problem::other_device, Trap::illegal_address};
  if (outside != 0) return {target, Problem::out_of_bounds, outside > kDevicePage ? Trap::illegal_address : Trap::none};
  const bool is_constant = object.kind == ObjectKind::constant_variable || object.kind == ObjectKind::kernel_parameter;
  if ((is_constant || region->allocation->is_read_only) && access.kind != AccessKind::read)
    return {target, Problem::read_only};
  return {target};
}

Verdict judge_shared(const Warp& warp, const LaneAccess& access) {
  const SharedMemory& shared = warp.block->shared;
  const Region* region = shared.find(static_cast<uint32_t>(access.address), access.space != Space::shared);
  if (region == nullptr && shared.is_beyond_cluster(access.address))
    return {.problem = Problem::no_such_block, .trap = Trap::launch_failure};
  if (region == nullptr || (access.address ^ region->address) >> 32 != 0) {
    return {.problem = Problem::wild_pointer, .trap = Trap::illegal_address};
  }
  const Target target = within(*region, access.address);
  if (overshoot(target.offset_in_object, access.bytes, region->size) == 0) return {target};
  const int64_t packed = warp.kernel->code.shared_arrays[region->shared_array].packed_offset + target.offset_in_object;
  const bool faults = overshoot(packed + kReservedShared, access.bytes,
                                kReservedShared + align_up(shared.packed_bytes(), kSharedUnit)) != 0;
  return {target, Problem::out_of_bounds, faults ? Trap::illegal_address : Trap::none};
}

/// Of the live blocks that an alloca has given, the last that starts at or before the position, or else the first.
std::optional<compile::LocalObject> allocated_near(const Warp& warp, unsigned lane, compile::LocalAddress address) {
  std::optional<compile::LocalObject> nearest;
  for (const auto& [object, begin, end] : warp.storage->stack.allocated[lane]) {
    if (object == address.object && (!nearest || begin <= address.offset)) nearest = {begin, end};
  }
  return nearest;
}

/// Whether the bounds and the life of a local object may differ from lane to lane.
bool is_lanes_own(const Warp& warp, const Target& target) {
  const compile::Code& code = warp.kernel->code;
  return target.region == nullptr && (!code.callees.empty() || code.local_objects[target.local_object].is_dynamic);
}

Verdict judge_local(const Warp& warp, const LaneAccess& access) {
  const auto address = compile::LocalAddress::decode(access.address);
  const auto& objects = warp.kernel->code.local_objects;
  if (address.object >= objects.size()) return {.problem = Problem::wild_pointer, .trap = Trap::illegal_address};
  const bool is_dynamic = objects[address.object].is_dynamic;
  const auto allocated = is_dynamic && address.frame == 0 ? allocated_near(warp, access.lane, address) : std::nullopt;
  const compile::LocalObject& object = allocated ? *allocated : objects[address.object];
  const Target target{nullptr, static_cast<uint64_t>(address.frame + address.offset), address.object,
                      address.offset - object.begin, object.end - object.begin};
  if (access.kind == AccessKind::atomic) return {target, Problem::wrong_space, Trap::invalid_address_space};
  if (is_dynamic ? !allocated : !is_alive(warp, access.pc, access.lane, object, address.frame))
    return {target, Problem::dead_frame};
  const int64_t outside = overshoot(target.offset_in_object, access.bytes, object.end - object.begin);
  if (outside == 0) return {target};
  const bool faults = static_cast<uint64_t>(outside) > compile::LocalAddress::kMaxStackBytes;
  return {target, Problem::out_of_bounds, faults ? Trap::illegal_address : Trap::none};
}

Verdict judge_place(Warp& warp, const LaneAccess& access) {
  const Window window = access.space == Space::shared ? Window::shared : compile::window_of(access.address);
  const bool names_global = access.space == Space::global || access.space == Space::constant;
  if (window == Window::shared || window == Window::local) {
    Verdict verdict = window == Window::shared ? judge_shared(warp, access) : judge_local(warp, access);
    if (names_global || (access.space == Space::local && window == Window::shared)) {
      return {verdict.target, Problem::wrong_space, Trap::invalid_address_space};
    }
    return verdict;
  }
  if (access.space == Space::local) return {.problem = Problem::wild_pointer, .trap = Trap::illegal_address};
  return judge_global(warp, access);
}

Verdict judge(Warp& warp, const LaneAccess& access) {
  const Verdict verdict = judge_place(warp, access);
  if (!verdict.problem && (access.address & (access.bytes - 1)) != 0) {
    return {verdict.target, Problem::misaligned, Trap::misaligned_address};
  }
  return verdict;
}

BadAccess first_evidence(const Warp& warp, const LaneAccess& access, const Verdict& verdict, Problem problem) {
  const DeviceState& device = warp.block->worker->grid.device;
  const int64_t offset = verdict.target ? verdict.target->offset_in_object : 0;
  BadAccess evidence{.problem = problem, .traps = verdict.trap != Trap::none};
  if (verdict.target) evidence.object = describe_object(warp, *verdict.target);
  evidence.sites.push_back({warp.describe(access.pc, access.lane), warp.thread(access.lane), access.kind, access.bytes,
                            access.address, offset, offset, offset});
  evidence.after_failed_malloc = device.malloc_failed;
  evidence.heap_bytes = device.heap_limit;
  return evidence;
}

/// Accesses of one site that are bad in the same way.
struct Tally {
  unsigned count = 1;
  int64_t lowest = 0, highest = 0;  ///< From the first.
};

void report(Warp& warp, const LaneAccess& access, const Verdict& verdict, Problem problem, Tally tally) {
  Block& block = *warp.block;
  const FindingLog::Key key{access.pc, static_cast<uint32_t>(problem),
                            verdict.target ? object_key(*verdict.target) : 0};
  const bool traps = verdict.trap != Trap::none;
  findings::BadAccessSite& site =
      block.worker->log
          .find_or_add(key, block.index, traps, [&] { return first_evidence(warp, access, verdict, problem); })
          .sites.front();
  site.count += tally.count;
  if (verdict.target) {
    site.lowest_offset = std::min(site.lowest_offset, verdict.target->offset_in_object + tally.lowest);
    site.highest_offset = std::max(site.highest_offset, verdict.target->offset_in_object + tally.highest);
  }
  if (traps) block.trap(warp, verdict.trap);
}

uint64_t size_of(const Target& target) { return target.region != nullptr ? target.region->size : target.local_bytes; }

/// The lanes whose offsets in the pattern are from `lowest` to `highest`.
LaneMask lanes_between(const AccessPattern& pattern, int64_t lowest, int64_t highest) {
  if (lowest <= 0 && highest >= pattern.span) return kAllLanes;
  LaneMask lanes = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    lanes |= pattern.offsets[lane] >= lowest && pattern.offsets[lane] <= highest ? lane_bit(lane) : 0;
  }
  return lanes;
}

/// The lanes that are before, within or after an object, as the one at `target` is.
LaneMask lanes_on_same_side(const AccessPattern& pattern, const LaneAccess& access, const Target& target) {
  const int64_t start = pattern.offsets[access.lane] - target.offset_in_object;
  const int64_t last = start + static_cast<int64_t>(size_of(target)) - access.bytes;
  if (target.offset_in_object < 0) return lanes_between(pattern, 0, start - 1);
  if (pattern.offsets[access.lane] <= last) return lanes_between(pattern, start, last);
  return lanes_between(pattern, std::max(start, last + 1), pattern.span);
}

/// Of these lanes, some that are bad as `access` is. On one side of an object, verdicts change only with the distance,
/// so the two outermost lanes speak for all.
LaneMask lanes_bad_alike(Warp& warp, const AccessPattern& pattern, const LaneAccess& access, const Verdict& verdict,
                         LaneMask lanes, Tally& tally) {
  if (!verdict.target || verdict.trap != Trap::none || is_lanes_own(warp, *verdict.target) ||
      pattern.shape == Shape::far_apart)
    return lane_bit(access.lane);
  const Target first = *verdict.target;
  const uint64_t object = object_key(first);
  lanes &= lanes_on_same_side(pattern, access, first);
  uint32_t lowest = pattern.span, highest = 0;
  for (const unsigned lane : EachLane{lanes}) {
    lowest = std::min(lowest, pattern.offsets[lane]);
    highest = std::max(highest, pattern.offsets[lane]);
  }
  const int64_t origin = pattern.offsets[access.lane];
  const auto is_alike_at = [&](int64_t distance) {
    if (distance == 0) return true;
    LaneAccess other = access;
    other.address += distance;
    const Verdict found = judge(warp, other);
    return found.problem == verdict.problem && found.trap == Trap::none && found.target &&
           object_key(*found.target) == object && found.target->offset_in_object == first.offset_in_object + distance;
  };
  if (!is_alike_at(lowest - origin) || !is_alike_at(highest - origin)) return lane_bit(access.lane);
  tally = {count_lanes(lanes), lowest - origin, highest - origin};
  return lanes;
}

findings::Object describe_local(const compile::Code& code, const Target& target) {
  const compile::LocalObject& local = code.local_objects[target.local_object];
  if (local.is_dynamic) return {.kind = ObjectKind::local_variable, .size = target.local_bytes, .name = "alloca()"};
  const compile::Context& context = code.contexts[local.context];
  findings::Object object{
      .kind = ObjectKind::local_frame, .size = local.end - local.begin, .name = std::string(context.function->name)};
  if (local.variable != nullptr) {
    object.kind = ObjectKind::local_variable;
    object.declared = {object.name, std::string(context.module->file_path(local.variable->file)), local.variable->line};
    object.name = local.variable->name;
  }
  return object;
}

}  // namespace

bool is_alive(const Warp& warp, uint32_t pc, unsigned lane, const compile::LocalObject& object, uint32_t frame) {
  const Kernel& kernel = *warp.kernel;
  const CallStacks& calls = warp.storage->calls;
  for (const CallFrame* call = &calls.top(lane);; call = &calls.caller_of(*call)) {
    if (call->start == frame && is_in_scope(kernel.code, object, kernel.instruction(pc).site)) return true;
    if (!calls.is_call(*call)) return false;
    pc = call->call_pc;
  }
}

LaneAccess lane_access(const Warp& warp, const AccessSite& site, unsigned lane) {
  const isa::Op* op = &warp.kernel->ops[site.pc];
  uint64_t address = lowest_address(op, warp) + pattern_of(op, warp).offset_of(lane);
  if (site.access.space == Space::shared) address = static_cast<uint32_t>(address);
  return {site.pc, lane, address, site.access.bytes(), site.access.kind, site.access.space};
}

std::optional<Target> resolve(Warp& warp, const LaneAccess& access) {
  const Verdict verdict = judge(warp, access);
  if (!verdict.problem) return verdict.target;
  if (!has_lane(warp.undefined_address, access.lane)) report(warp, access, verdict, *verdict.problem, {});
  return std::nullopt;
}

std::optional<Target> resolve_silently(Warp& warp, const LaneAccess& access) {
  const Verdict verdict = judge(warp, access);
  return verdict.problem ? std::nullopt : verdict.target;
}

void report_misuse(Warp& warp, const LaneAccess& access, Problem problem) {
  report(warp, access, judge(warp, access), problem, {});
}

std::optional<Target> resolve_first(Warp& warp, const AccessSite& site, LaneMask lanes, LaneMask& bad) {
  const LaneAccess access = lane_access(warp, site, first_lane(lanes));
  const Verdict verdict = judge(warp, access);
  if (!verdict.problem) return verdict.target;
  bad = lane_bit(access.lane);
  if (has_lane(warp.undefined_address, access.lane)) return std::nullopt;
  // The region of a heap block does not outlast the judging of another address.
  Tally tally;
  if (!verdict.target || !verdict.target->is_on_heap()) {
    const LocatedLanes& pattern = pattern_of(&warp.kernel->ops[site.pc], warp);
    bad = lanes_bad_alike(warp, pattern, access, verdict, lanes & ~warp.undefined_address, tally);
  }
  report(warp, access, verdict, *verdict.problem, tally);
  return std::nullopt;
}

Neighbours gather_neighbours(const Warp& warp, const AccessSite& site, const Target& first, LaneMask candidates) {
  const LocatedLanes& located = pattern_of(&warp.kernel->ops[site.pc], warp);
  const uint64_t origin = located.offset_of(first_lane(candidates));
  const unsigned bytes = site.access.bytes();
  if (is_lanes_own(warp, first)) {
    const unsigned lane = first_lane(candidates);
    const bool is_dynamic = warp.kernel->code.local_objects[first.local_object].is_dynamic;
    candidates &= is_dynamic ? lane_bit(lane) : warp.storage->calls.lanes_like(lane);
  }
  const uint64_t last = size_of(first) - bytes;

  const uint64_t start = first.offset_in_object - origin;
  // A linear pattern starts at the first active lane, so only a uniform one serves for fewer lanes.
  if ((candidates == warp.active || located.shape == Shape::uniform) && start <= last && located.span <= last - start &&
      is_aligned(origin, located, bytes)) {
    return {located, candidates, first.advanced(-origin)};
  }

  Neighbours found{};
  int64_t lowest = 0;
  for (const unsigned lane : EachLane{candidates}) {
    const uint64_t distance = located.offset_of(lane) - origin;
    const bool is_inside = first.offset_in_object + distance <= last;
    const bool is_near = distance + AccessPattern::kMaxSpan / 2 < AccessPattern::kMaxSpan;
    if (found.lanes != 0 && (!is_inside || !is_near || (distance & (bytes - 1)) != 0)) continue;
    found.lanes |= lane_bit(lane);
    lowest = std::min(lowest, static_cast<int64_t>(distance));
  }
  found.lowest = first.advanced(lowest);
  AccessPattern& pattern = found.pattern;
  for (const unsigned lane : EachLane{found.lanes}) {
    pattern.offset_bits |= pattern.offsets[lane] = located.offset_of(lane) - origin - lowest;
    pattern.span = std::max(pattern.span, pattern.offsets[lane]);
  }
  pattern.shape = pattern.span == 0 ? Shape::uniform : Shape::scattered;
  return found;
}

findings::Object describe_object(const Warp& warp, const Target& target) {
  const compile::Code& code = warp.kernel->code;
  if (target.region == nullptr) return describe_local(code, target);
  if (target.region->allocation != nullptr) return target.region->allocation->object;
  return describe_shared_array(code, target.region->shared_array, target.region->size);
}

uint64_t object_key(const Target& target) {
  constexpr uint64_t kKinds = 4;
  if (target.region == nullptr) return target.local_object * kKinds;
  if (target.region->allocation == nullptr) return target.region->shared_array * kKinds + 1;
  // Each thread may have a heap block of its own, and they are told apart only by where they were allocated.
  const findings::Object& object = target.region->allocation->object;
  if (object.allocated && object.allocated->site) return object.allocated->site->ptx_line * kKinds + 2;
  return object.id * kKinds + 3;
}

bool is_reachable(const DeviceState& device, const memory::Allocation& allocation) {
  const findings::Object& object = allocation.object;
  const bool is_shared_by_devices =
      object.kind == ObjectKind::managed || object.kind == ObjectKind::pinned || object.kind == ObjectKind::registered;
  if (is_shared_by_devices || object.device == device.ordinal) return true;
  return ((allocation.pool_access ? *allocation.pool_access >> device.ordinal : device.peers >> object.device) & 1) !=
         0;
}

}  // namespace warpsan::engine
