// Undefined bits are followed exactly through moves, shifts and masks, because that is how compilers copy padding and
// discard what they loaded too early.
#include "engine/undefined/arithmetic.h"

#include "engine/kernel.h"

namespace warpsan::engine {
namespace {

using compile::Compute;
using compile::Instruction;
using isa::BitFlow;

constexpr uint64_t kAllBits = ~uint64_t{0};

uint64_t bits_of(unsigned bytes) { return bytes >= 8 ? kAllBits : (uint64_t{1} << (8 * bytes)) - 1; }

/// Registers for running an instruction on shadows in place of values.
class ShadowRun {
 public:
  ShadowRun(const Kernel& kernel, const Instruction& instruction) : kernel_(kernel), instruction_(instruction) {}

  void set_source(size_t source, unsigned lane, uint64_t bits) {
    const size_t slot = instruction_.results.size() + source;
    if (is_wide(instruction_.sources[source])) {
      file_.at(slot)[lane] = bits;
    } else {
      reinterpret_cast<uint32_t*>(file_.at(slot).data())[lane] = bits;
    }
  }

  void run(const Compute& compute) {
    std::array ops{isa::Op{.handler = compute.handler, .options = compute.options}, stop_op()};
    for (unsigned i = 0; i < isa::Op::kMaxSlots; ++i)
      ops[0].slots.at(i) = static_cast<isa::Slot>(i * isa::kWideRegisterBytes);
    isa::Lanes lanes{.warp_file = reinterpret_cast<std::byte*>(file_.data()), .active = kAllLanes};
    compute.handler(ops.data(), lanes);
  }

  uint64_t result(size_t index, unsigned lane) const {
    return is_wide(instruction_.results[index]) ? file_.at(index)[lane]
                                                : reinterpret_cast<const uint32_t*>(file_.at(index).data())[lane];
  }

 private:
  bool is_wide(compile::Reg reg) const { return kernel_.reg(reg).width == compile::Width::wide; }

  alignas(64) std::array<std::array<uint64_t, kWarpSize>, isa::Op::kMaxSlots> file_{};
  const Kernel& kernel_;
  const Instruction& instruction_;
};

struct LaneOutcome {
  uint64_t bits = 0;  ///< Unless the flow is `moves` and nothing is mixed.
  bool is_mixed = false;
  memory::Taint taint;
};

LaneOutcome examine_lane(const Warp& warp, const Instruction& instruction, unsigned lane, ShadowRun& shadows) {
  const Compute& compute = *instruction.as<Compute>();
  LaneOutcome outcome;
  uint64_t decided = 0;  // Result bits that a defined source bit settles alone.
  for (size_t i = 0; i < instruction.sources.size(); ++i) {
    const LaneValue source = warp.read(instruction.sources[i], lane);
    const uint64_t undefined = source.undefined.bits & bits_of(compute.source_bytes.at(i));
    const bool is_control = ((compute.control_sources >> i) & 1) != 0;
    if (undefined != 0 && (outcome.bits == 0 || is_control)) outcome.taint = source.undefined.taint;
    outcome.taint.computed |= undefined != 0 && source.undefined.taint.computed;
    outcome.is_mixed |= undefined != 0 && (is_control || compute.flow == BitFlow::mixes);
    outcome.bits |= undefined;
    if (compute.flow == BitFlow::bit_and) decided |= ~source.bits & ~undefined;
    if (compute.flow == BitFlow::bit_or) decided |= source.bits & ~undefined;
    shadows.set_source(i, lane, is_control ? source.bits : undefined);
  }
  outcome.bits &= ~decided;
  outcome.taint.computed |= outcome.is_mixed || compute.flow == BitFlow::bit_xor;
  return outcome;
}

}  // namespace

void propagate_through(Warp& warp, const Instruction& instruction, LaneMask tainted) {
  const Compute& compute = *instruction.as<Compute>();
  ShadowRun shadows(*warp.kernel, instruction);
  std::array<LaneOutcome, kWarpSize> outcomes;
  for (const unsigned lane : EachLane{tainted}) outcomes[lane] = examine_lane(warp, instruction, lane, shadows);
  if (compute.flow == BitFlow::moves) shadows.run(compute);

  for (size_t i = 0; i < instruction.results.size(); ++i) {
    const compile::Register& result = warp.kernel->reg(instruction.results[i]);
    const uint64_t held = bits_of(result.width == compile::Width::wide ? 8 : 4);
    warp.storage->shadow.define(result.slot, warp.active & ~tainted);
    for (const unsigned lane : EachLane{tainted}) {
      const LaneOutcome& outcome = outcomes[lane];
      const uint64_t bits = compute.flow == BitFlow::moves ? shadows.result(i, lane) : outcome.bits;
      warp.storage->shadow.set(result.slot, lane, {(outcome.is_mixed ? kAllBits : bits) & held, outcome.taint});
    }
  }
}

}  // namespace warpsan::engine
