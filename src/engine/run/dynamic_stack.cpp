// PTX ISA, "Stack Manipulation Instructions". What alloca gives lies above all frames, each block with its own bounds.
#include <algorithm>

#include "compile/address_layout.h"
#include "engine/handlers.h"
#include "engine/kernel.h"
#include "engine/run/grid.h"

namespace warpsan::engine {
namespace {

using compile::DynamicStack;

/// False if the stack has overflowed.
bool allocate(Warp& warp, uint32_t pc, unsigned lane) {
  const compile::Instruction& instruction = warp.kernel->instruction(pc);
  const DynamicStack& action = *instruction.as<DynamicStack>();
  Stack& stack = warp.storage->stack;
  std::vector<Stack::Allocated>& blocks = stack.allocated[lane];
  const uint64_t limit = warp.block->worker->grid.device.stack_limit;
  const uint64_t floor = stack.bytes_per_lane() - std::min<uint64_t>(limit, stack.bytes_per_lane());
  // Even empty blocks take room, so that their number is bounded.
  const uint64_t top = blocks.empty() ? floor : std::max(blocks.back().end, blocks.back().begin + 1);
  const uint64_t begin = align_up(top, action.alignment);
  const uint64_t bytes = std::min<uint64_t>(warp.bits(instruction.sources[0], lane), UINT32_MAX);
  if (begin + bytes > stack.bytes_per_lane()) {
    end_launch(warp, pc, Trap::illegal_address,
               findings::DeviceAbort{.cause = findings::DeviceAbort::Cause::stack_overflow,
                                     .site = warp.describe(pc, lane),
                                     .thread = warp.thread(lane),
                                     .stack_bytes = begin + bytes - floor,
                                     .stack_limit = limit});
    return false;
  }
  blocks.push_back({action.object, static_cast<uint32_t>(begin), static_cast<uint32_t>(begin + bytes)});
  stack.forget(begin, bytes, lane_bit(lane));
  warp.write(instruction.results[0], lane,
             {compile::LocalAddress{0, action.object, static_cast<int64_t>(begin)}.encode()});
  return true;
}

void run_step(const isa::Op* op, isa::Lanes& lanes) {
  Warp& warp = Warp::of(lanes);
  const auto pc = static_cast<uint32_t>(op->immediate);
  const compile::Instruction& instruction = warp.kernel->instruction(pc);
  const DynamicStack::Step step = instruction.as<DynamicStack>()->step;
  for (const unsigned lane : EachLane{warp.active}) {
    std::vector<Stack::Allocated>& blocks = warp.storage->stack.allocated[lane];
    if (step == DynamicStack::Step::save) {
      warp.write(instruction.results[0], lane, {blocks.size()});
    } else if (step == DynamicStack::Step::restore) {
      blocks.resize(std::min<uint64_t>(blocks.size(), warp.bits(instruction.sources[0], lane)));
    } else if (!allocate(warp, pc, lane)) {
      return;
    }
  }
  warp.pc = pc + 1;
}

}  // namespace

void bind(isa::Op& op, const DynamicStack& /*action*/) { op.handler = run_step; }

}  // namespace warpsan::engine
