#include "engine/undefined/in_memory.h"

#include <algorithm>
#include <utility>

#include "engine/access/dispatch.h"
#include "engine/run/grid.h"
#include "memory/host_view.h"

namespace warpsan::engine {
namespace {

using compile::Access;
using compile::Instruction;
using findings::AccessKind;

constexpr uint64_t kByte = 0xFF;

// What a RecordKey is for.
constexpr uint32_t kStore = 0, kPartlyUnwritten = 1, kWhollyUnwritten = 2;

/// A struct is copied by a vector load, by several loads through one pointer, or as integers in a loop or
/// under -G.
bool loads_whole_value(const Kernel& kernel, uint32_t pc) {
  const Instruction& load = kernel.instruction(pc);
  if (!load.is<Access>() || load.as<Access>()->elements != 1) return false;
  const compile::BlockId block = kernel.block_of(pc);
  if (!ptx::is_float(load.as<Access>()->type) && (kernel.is_debug_build(pc) || kernel.leads_to(pc, pc))) return false;
  return std::ranges::none_of(kernel.code.blocks[block].instructions, [&](const Instruction& other) {
    return other.is<Access>() && other.as<Access>()->kind == AccessKind::read &&
           other.as<Access>()->offset != load.as<Access>()->offset && other.sources[0] == load.sources[0] &&
           other.sources[1] == load.sources[1];
  });
}

/// Allocations of one size from one place share a record, so that a loop of them takes no more memory.
uint64_t source_key(const Target& target) {
  const memory::Allocation* allocation = target.region != nullptr ? target.region->allocation : nullptr;
  if (allocation == nullptr || !allocation->object.allocated || allocation->object.allocated->site)
    return object_key(target);
  return ~(uint64_t{allocation->object.allocated->stack} << 42 ^ allocation->size());
}

uint32_t source_of(Warp& warp, uint32_t pc, unsigned lane, const Target& target, unsigned bytes, bool wholly) {
  return warp.record_once({pc, wholly ? kWhollyUnwritten : kPartlyUnwritten, source_key(target)}, [&] {
    const auto* access = warp.kernel->instruction(pc).as<Access>();
    return memory::record_source({.site = warp.describe(pc, lane),
                                  .kernel = warp.kernel->info.name,
                                  .object = describe_object(warp, target),
                                  .bytes = bytes,
                                  .is_atomic = access != nullptr && access->kind == AccessKind::atomic,
                                  .is_whole_value = wholly && loads_whole_value(*warp.kernel, pc)});
  });
}

Target advanced(Target target, uint64_t distance) {
  target.offset += distance;
  target.offset_in_object += static_cast<int64_t>(distance);
  return target;
}

}  // namespace

LaneValue read_target(Warp& warp, uint32_t pc, unsigned lane, const Target& target, unsigned bytes) {
  const memory::Definedness& defined = target.definedness(warp);
  LaneValue value;
  for (unsigned i = 0; i < bytes; ++i) {
    const uint64_t offset = target.byte(lane, i);
    if (!defined.is_defined(offset) && target.region != nullptr && target.region->allocation != nullptr) {
      memory::absorb_host_writes_near(*target.region->allocation, offset);
    }
    auto byte = static_cast<uint64_t>(target.data(warp)[offset]);
    if (!defined.is_defined(offset)) {
      const memory::Taint taint = defined.taint_at(offset);
      if (taint.source == 0) byte = memory::fresh_byte(offset);
      if (value.undefined.bits == 0 || taint.computed) value.undefined.taint = taint;
      value.undefined.bits |= kByte << (8 * i);
    }
    value.bits |= byte << (8 * i);
  }
  if (value.undefined.bits != 0 && value.undefined.taint.source == 0) {
    const bool wholly = std::popcount(value.undefined.bits) == static_cast<int>(8 * bytes);
    value.undefined.taint = {.source = source_of(warp, pc, lane, target, bytes, wholly),
                             .offset = target.offset_in_object};
  }
  return value;
}

std::optional<LaneValue> read_bytes(Warp& warp, LaneAccess access, unsigned bytes) {
  LaneValue value;
  access.bytes = 1;
  for (unsigned i = 0; i < bytes; ++i, ++access.address) {
    const std::optional<Target> target = resolve(warp, access);
    if (!target) return std::nullopt;
    const LaneValue byte = read_target(warp, access.pc, access.lane, *target, 1);
    if (value.undefined.bits == 0) value.undefined.taint = byte.undefined.taint;
    value.bits |= byte.bits << (8 * i);
    value.undefined.bits |= byte.undefined.bits << (8 * i);
  }
  return value;
}

void note_undefined_load(const isa::Op* op, Warp& warp, const Part& part) {
  const AccessSite& site = site_of(op, warp);
  const unsigned bytes = ptx::size_of(site.access.type);
  for (const unsigned lane : EachLane{part.lanes}) {
    const uint64_t offset = part.offset + part.pattern.offsets[lane];
    Target target{part.region, offset, 0, static_cast<int64_t>(offset)};
    if (part.region == nullptr) target = resolve_silently(warp, lane_access(warp, site, lane)).value_or(target);
    for (const compile::Reg result : site.instruction->results) {
      LaneValue value = read_target(warp, site.pc, lane, std::exchange(target, advanced(target, bytes)), bytes);
      if (value.undefined.bits == 0) continue;
      if (const unsigned spare = 64 - 8 * bytes; ptx::is_signed(site.access.type)) {
        value.bits = static_cast<int64_t>(value.bits << spare) >> spare;
        value.undefined.bits = static_cast<int64_t>(value.undefined.bits << spare) >> spare;
      }
      warp.write(result, lane, value);
    }
  }
}

void spoil_target(Warp& warp, uint32_t pc, unsigned lane, const Target& target, unsigned bytes, Undefined undefined) {
  if (target.region != nullptr) {
    undefined.taint.store =
        warp.record_once({pc, kStore, 0}, [&] { return memory::record_store(warp.describe(pc, lane)); });
  }
  // A byte with some defined bits counts as written, so that a bit-field can be set on its own.
  for (unsigned i = 0, run = 1; i < bytes; i += run) {
    const unsigned undefined_bytes = std::countr_one(undefined.bits >> (8 * i)) / 8;
    run = std::clamp(undefined_bytes, 1U, std::min(bytes - i, 4 - i % 4));
    if (undefined_bytes != 0) target.definedness(warp).spoil(target.byte(lane, i), run, undefined.taint);
  }
}

void note_undefined_store(Warp& warp, const AccessSite& site, LaneMask lanes) {
  const unsigned bytes = ptx::size_of(site.access.type);
  const bool is_atomic = site.access.kind == AccessKind::atomic;
  const auto values = std::span(site.instruction->sources).subspan(Access::kFirstValue);
  for (const unsigned lane : EachLane{lanes}) {
    const std::optional<Target> target = resolve_silently(warp, lane_access(warp, site, lane));
    for (size_t i = 0; target && i < values.size(); ++i) {
      Undefined undefined = warp.read(values[i], lane).undefined;
      if (undefined.bits == 0) continue;
      if (is_atomic && site.access.atomic != compile::AtomicOp::exchange &&
          site.access.atomic != compile::AtomicOp::compare_exchange) {
        undefined.bits = ~uint64_t{0};
        undefined.taint.computed = true;
      }
      spoil_target(warp, site.pc, lane, advanced(*target, is_atomic ? 0 : i * bytes), bytes, undefined);
    }
  }
}

}  // namespace warpsan::engine
