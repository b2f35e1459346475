// Undefined bits are followed exactly through moves, shifts and masks, because that is how compilers copy padding and
// discard what they loaded too early.
#include "engine/undefined/arithmetic.h"

#include <tuple>

#include "engine/kernel.h"
#include "engine/undefined/register_lanes.h"

namespace warpsan::engine {
namespace {

using compile::Compute;
using compile::Instruction;
using isa::BitFlow;

constexpr uint64_t kAllBits = ~uint64_t{0};

uint64_t bits_of(unsigned bytes) { return bytes >= 8 ? kAllBits : (uint64_t{1} << (8 * bytes)) - 1; }

/// Whether it is the value of this source that decides which result bits are undefined.
bool steers(const Compute& compute, size_t source) {
  if (compute.flow == BitFlow::bit_and || compute.flow == BitFlow::bit_or) return true;
  return compute.flow == BitFlow::moves && ((compute.control_sources >> source) & 1) != 0;
}

/// No bit of the result depends on a higher one. Compilers leave the high bits unset where a mask will drop them.
bool only_carries(Compute::Algebra algebra) {
  using enum Compute::Algebra;
  return algebra == add || algebra == subtract || algebra == negate || algebra == multiply || algebra == multiply_add;
}

/// Of these lanes, those whose results are undefined in the same way as the first one's.
LaneMask lanes_like_first(const Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const unsigned first = first_lane(lanes);
  for (size_t i = 0; i < instruction.sources.size(); ++i) {
    const compile::Register& source = warp.kernel->reg(instruction.sources[i]);
    lanes &= warp.storage->shadow.lanes_like(source.slot, first);
    if (source.constant || !steers(*instruction.as<Compute>(), i)) continue;
    with_lanes(warp, source, [&](const auto* values) { lanes &= lanes_holding(values, values[first]); });
  }
  return lanes;
}

using SlotBits = std::array<uint64_t, isa::Op::kMaxSlots>;

/// Runs the instruction for one lane, on shadows in place of values. The slots are the results and then the sources.
void move_shadows(const Compute& compute, SlotBits& slots) {
  alignas(64) static constinit thread_local std::array<std::array<uint64_t, kWarpSize>, isa::Op::kMaxSlots> file{};
  std::array ops{isa::Op{.handler = compute.handler, .options = compute.options}, stop_op()};
  for (unsigned i = 0; i < isa::Op::kMaxSlots; ++i) {
    ops[0].slots.at(i) = static_cast<isa::Slot>(i * isa::kWideRegisterBytes);
    file.at(i)[0] = slots.at(i);  // The first lane of a narrow register is the low half of that of a wide one.
  }
  isa::Lanes lanes{.warp_file = reinterpret_cast<std::byte*>(file.data()), .active = kAllLanes};
  compute.handler(ops.data(), lanes);
  for (unsigned i = 0; i < isa::Op::kMaxSlots; ++i) slots.at(i) = file.at(i)[0];
}

struct Outcome {
  SlotBits bits{};  ///< Of each result.
  memory::Taint taint;
  isa::Slot origin = 0;  ///< The source that the taint is from, which has its offsets.
};

Outcome examine_lane(const Warp& warp, const Instruction& instruction, unsigned lane) {
  const Compute& compute = *instruction.as<Compute>();
  Outcome outcome;
  uint64_t any_undefined = 0;
  uint64_t decided = 0;  // Result bits that a defined source bit settles alone.
  bool is_mixed = false;
  for (size_t i = 0; i < instruction.sources.size(); ++i) {
    const isa::Slot slot = warp.kernel->reg(instruction.sources[i]).slot;
    const Undefined& source = warp.storage->shadow.common_to_lanes_like(slot, lane);
    const uint64_t value = steers(compute, i) ? warp.bits(instruction.sources[i], lane) : 0;
    const uint64_t undefined = source.bits & bits_of(compute.source_bytes.at(i));
    const bool is_control = ((compute.control_sources >> i) & 1) != 0;
    if (undefined != 0 && (any_undefined == 0 || is_control))
      std::tie(outcome.taint, outcome.origin) = std::tie(source.taint, slot);
    outcome.taint.computed |= undefined != 0 && source.taint.computed;
    is_mixed |= undefined != 0 && (is_control || compute.flow == BitFlow::mixes);
    any_undefined |= undefined;
    if (compute.flow == BitFlow::bit_and) decided |= ~value & ~undefined;
    if (compute.flow == BitFlow::bit_or) decided |= value & ~undefined;
    outcome.bits.at(instruction.results.size() + i) = is_control ? value : undefined;
  }
  outcome.taint.computed |= is_mixed || compute.flow == BitFlow::bit_xor;
  if (any_undefined != 0 && !is_mixed && compute.flow == BitFlow::moves) {
    move_shadows(compute, outcome.bits);
  } else {
    const uint64_t spoilt = only_carries(compute.algebra) ? any_undefined | -any_undefined : kAllBits;
    outcome.bits.fill(is_mixed ? spoilt : any_undefined & ~decided);
  }
  return outcome;
}

}  // namespace

void propagate_through(Warp& warp, const Instruction& instruction, LaneMask tainted) {
  RegisterShadow& shadow = warp.storage->shadow;
  for (const compile::Reg result : instruction.results)
    shadow.define(warp.kernel->reg(result).slot, warp.active & ~tainted);
  while (tainted != 0) {
    const LaneMask lanes = lanes_like_first(warp, instruction, tainted);
    const Outcome outcome = examine_lane(warp, instruction, first_lane(lanes));
    for (size_t i = 0; i < instruction.results.size(); ++i) {
      const compile::Register& result = warp.kernel->reg(instruction.results[i]);
      const uint64_t bits = outcome.bits.at(i) & bits_of(result.width == compile::Width::wide ? 8 : 4);
      if (bits == 0) {
        shadow.define(result.slot, lanes);
      } else {
        shadow.set(result.slot, lanes, {bits, outcome.taint}, shadow.offsets(outcome.origin));
      }
    }
    tainted &= ~lanes;
  }
}

}  // namespace warpsan::engine
