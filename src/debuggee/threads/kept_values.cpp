#include "debuggee/threads/kept_values.h"

#include <algorithm>

#include "engine/kernel.h"
#include "engine/undefined/register_lanes.h"

namespace warpsan::debuggee {
namespace {

constexpr uint64_t kByte = 0xFF;

uint8_t bytes_with_any(uint64_t bits) {
  uint8_t bytes = 0;
  for (unsigned byte = 0; byte < 8; ++byte) bytes |= (bits >> 8 * byte & kByte) != 0 ? 1U << byte : 0;
  return bytes;
}

}  // namespace

uint32_t call_depth(const engine::Warp& warp, unsigned lane) {
  const engine::CallStacks& calls = warp.storage->calls;
  uint32_t depth = 0;
  for (const engine::CallFrame* call = &calls.top(lane); calls.is_call(*call); call = &calls.caller_of(*call)) ++depth;
  return depth;
}

KeptValues::Lanes& KeptValues::at(uint32_t call_depth, uint32_t slot) {
  if (by_depth_.size() <= call_depth) by_depth_.resize(call_depth + 1);
  auto& slots = by_depth_[call_depth];
  if (slots.size() <= slot) slots.resize(slot + 1);
  if (!slots[slot]) slots[slot] = std::make_unique<Lanes>();
  return *slots[slot];
}

void KeptValues::keep(const engine::Warp& warp, uint32_t slot, compile::Reg from) {
  const compile::Register& reg = warp.kernel->reg(from);
  const engine::RegisterShadow& shadow = warp.storage->shadow;
  const bool has_calls = !warp.kernel->code.callees.empty();
  for (LaneMask rest = warp.active; rest != 0;) {
    const LaneMask alike = has_calls ? rest & warp.storage->calls.lanes_like(first_lane(rest)) : rest;
    Lanes& kept = at(has_calls ? call_depth(warp, first_lane(rest)) : 0, slot);
    engine::with_lanes(warp, reg, [&](const auto* values) {
      if (alike == kAllLanes) return void(std::copy_n(values, kWarpSize, kept.bits.begin()));
      for (const unsigned lane : EachLane{alike}) kept.bits[lane] = values[lane];
    });
    const LaneMask undefined = shadow.lanes(reg.slot) & alike;
    for (const unsigned lane : EachLane{undefined})
      kept.undefined_bytes[lane] = bytes_with_any(shadow.get(reg.slot, lane).bits);
    kept.have_undefined = (kept.have_undefined & ~alike) | undefined;
    kept.are_set |= alike;
    rest &= ~alike;
  }
}

values::Word KeptValues::get(uint32_t call_depth, uint32_t slot, unsigned lane) const {
  const bool exists = call_depth < by_depth_.size() && slot < by_depth_[call_depth].size();
  const Lanes* kept = exists ? by_depth_[call_depth][slot].get() : nullptr;
  if (kept == nullptr || !has_lane(kept->are_set, lane)) return {.undefined = ~uint64_t{0}};
  values::Word word{kept->bits[lane]};
  for (const unsigned byte : EachLane{has_lane(kept->have_undefined, lane) ? kept->undefined_bytes[lane] : 0U})
    word.undefined |= kByte << 8 * byte;
  return word;
}

void KeptValues::set(uint32_t call_depth, uint32_t slot, unsigned lane, uint64_t bits) {
  Lanes& kept = at(call_depth, slot);
  kept.bits[lane] = bits;
  kept.are_set |= lane_bit(lane);
  kept.have_undefined &= ~lane_bit(lane);
}

void KeptValues::clear() {
  for (const auto& slots : by_depth_) {
    for (const auto& kept : slots) {
      if (kept) kept->are_set = 0;
    }
  }
}

}  // namespace warpsan::debuggee
