// Real calls. The caller saves the registers that it still needs.
#include <algorithm>

#include "compile/address_layout.h"
#include "engine/handlers.h"
#include "engine/kernel.h"
#include "engine/run/grid.h"
#include "engine/undefined/register_lanes.h"
#include "isa/simd.h"

namespace warpsan::engine {
namespace {

using compile::Instruction;
using compile::Reg;
using findings::DeviceAbort;
using isa::Lanes;
using isa::Op;

// The least that a GPU's frame can hold: the return address.
constexpr uint32_t kReturnAddressBytes = 8;

const std::vector<Reg>& live_after(const Kernel& kernel, uint32_t call_pc) {
  return kernel.code.blocks[kernel.block_of(kernel.after(call_pc))].live_in;
}

void save(const Warp& warp, LaneMask lanes, std::span<const Reg> registers, SavedRegisters& saved) {
  saved.count = registers.size();
  if (saved.values.size() < saved.count) saved.values.resize(saved.count);
  saved.undefined.clear();
  for (size_t i = 0; i < saved.count; ++i) {
    const compile::Register& reg = warp.kernel->reg(registers[i]);
    uint64_t* __restrict to = saved.values[i].data();
    with_lanes(warp, reg, [&](const auto* from) { std::copy_n(from, kWarpSize, to); });
    for (const unsigned lane : EachLane{warp.careful ? lanes & warp.storage->shadow.lanes(reg.slot) : 0})
      saved.undefined.push_back({i, lane, warp.storage->shadow.get(reg.slot, lane)});
  }
}

template <class Simd>
void restore(Warp& warp, LaneMask lanes, std::span<const Reg> registers, const SavedRegisters& saved) {
  for (size_t i = 0; i < std::min(saved.count, registers.size()); ++i) {
    const compile::Register& reg = warp.kernel->reg(registers[i]);
    with_lanes(warp, reg, [&]<class T>(T* to) {
      alignas(64) std::array<T, kWarpSize> values;
      std::ranges::copy(saved.values[i], values.begin());
      Simd::blend(to, values.data(), lanes);
    });
    if (warp.careful) warp.storage->shadow.define(reg.slot, lanes);
  }
  for (const auto& [position, lane, undefined] : saved.undefined) {
    if (has_lane(lanes, lane) && position < registers.size())
      warp.write(registers[position], lane, {saved.values[position][lane], undefined});
  }
}

/// Arguments and results are all read before any is written, since the callee's registers may be the caller's.
SavedRegisters& values_in_passing() {
  thread_local SavedRegisters values;
  return values;
}

bool abort_call(Warp& warp, uint32_t pc, unsigned lane, Trap reason, DeviceAbort evidence) {
  evidence.site = warp.describe(pc, lane);
  evidence.thread = warp.thread(lane);
  end_launch(warp, pc, reason, std::move(evidence));
  return false;
}

/// This ends a recursion that lowering has not seen as one.
bool is_deeper_than_any_stack(const CallStacks& calls, const CallFrame& top) {
  constexpr uint32_t kMostCalls = compile::LocalAddress::kMaxStackBytes / kReturnAddressBytes;
  if (top.caller < kMostCalls) return false;  // Frames are numbered from 0, and reused.
  uint32_t depth = 0;
  for (const CallFrame* frame = &top; calls.is_call(*frame); frame = &calls.caller_of(*frame)) ++depth;
  return depth > kMostCalls;
}

struct Call {
  /// For lanes that have the same calls and callee. False if the launch has ended.
  template <class Simd>
  static bool enter(Warp& warp, uint32_t pc, LaneMask lanes) {
    const Kernel& kernel = *warp.kernel;
    const Instruction& call = kernel.instruction(pc);
    const unsigned lane = first_lane(lanes);
    const auto found = kernel.code.callees.find(warp.bits(call.sources[0], lane));
    if (found == kernel.code.callees.end())
      return abort_call(warp, pc, lane, Trap::invalid_pc, {DeviceAbort::Cause::bad_function_pointer});
    const compile::Callee& callee = found->second;

    CallStacks& calls = warp.storage->calls;
    const CallFrame& caller = calls.top(lane);
    const uint32_t start = caller.start + call.as<compile::Call>()->frame_bytes;
    const uint32_t growth = callee.grows_stack ? call.as<compile::Call>()->frame_bytes + kReturnAddressBytes : 0;
    const uint32_t stack_bytes = calls.is_call(caller) ? caller.stack_bytes + growth : 0;
    const uint64_t limit = warp.block->worker->grid.device.stack_limit;
    const bool is_too_deep = !callee.grows_stack && is_deeper_than_any_stack(calls, caller);
    if (stack_bytes > limit || is_too_deep || start + callee.frame_bytes > warp.storage->stack.bytes_per_lane()) {
      return abort_call(warp, pc, lane, Trap::illegal_address,
                        {.cause = DeviceAbort::Cause::stack_overflow,
                         .stack_bytes = is_too_deep ? compile::LocalAddress::kMaxStackBytes : stack_bytes,
                         .stack_limit = limit});
    }

    CallFrame& frame = calls.push(lanes);
    std::tie(frame.call_pc, frame.start, frame.stack_bytes) = std::tie(pc, start, stack_bytes);
    const uint32_t entry = kernel.start_of(callee.entry);
    SavedRegisters& arguments = values_in_passing();
    save(warp, lanes, live_after(kernel, pc), frame.saved);
    save(warp, lanes, std::span(call.sources).subspan(1), arguments);
    restore<Simd>(warp, lanes, kernel.instruction(entry).results, arguments);
    warp.park(entry, lanes, Group::State::ready);
    return true;
  }

  template <class Simd>
  static void run(const Op* op, Lanes& lanes) {
    Warp& warp = Warp::of(lanes);
    const compile::Register& target = warp.kernel->reg(warp.kernel->instruction(op->immediate).sources[0]);
    for (LaneMask rest = warp.active; rest != 0;) {
      const unsigned first = first_lane(rest);
      LaneMask alike = rest & warp.storage->calls.lanes_like(first);
      with_lanes(warp, target, [&](const auto* targets) { alike &= lanes_holding(targets, targets[first]); });
      if (!enter<Simd>(warp, op->immediate, alike)) return;
      rest &= ~alike;
    }
    warp.resume_next();
  }
};

struct Return {
  template <class Simd>
  static void run(const Op* op, Lanes& lanes) {
    Warp& warp = Warp::of(lanes);
    const Kernel& kernel = *warp.kernel;
    CallStacks& calls = warp.storage->calls;
    SavedRegisters& results = values_in_passing();
    save(warp, warp.active, kernel.instruction(op->immediate).sources, results);
    for (LaneMask rest = warp.active; rest != 0;) {
      const CallFrame& frame = calls.top(first_lane(rest));
      const LaneMask alike = rest & calls.lanes_like(first_lane(rest));
      restore<Simd>(warp, alike, live_after(kernel, frame.call_pc), frame.saved);
      restore<Simd>(warp, alike, kernel.instruction(frame.call_pc).results, results);
      warp.park(kernel.after(frame.call_pc), alike, Group::State::ready);
      calls.pop(alike);
      rest &= ~alike;
    }
    warp.resume_next();
  }
};

void enter_frame(const Op* op, Lanes& lanes) {
  Warp& warp = Warp::of(lanes);
  const CallStacks& calls = warp.storage->calls;
  for (LaneMask rest = warp.active; rest != 0;) {
    const LaneMask alike = warp.kernel->code.callees.empty() ? rest : rest & calls.lanes_like(first_lane(rest));
    warp.storage->stack.forget(calls.top(first_lane(rest)).start + op->immediate, op->options, alike | ~warp.live);
    rest &= ~alike;
  }
  run_next(op, lanes);
}

}  // namespace

void bind(Op& op, const compile::EnterFrame& action) {
  op.handler = enter_frame;
  op.immediate = static_cast<int32_t>(action.offset);
  op.options = action.bytes;
}

void bind(Op& op, const compile::Arrive& /*action*/) { op.handler = isa::run_next; }
void bind(Op& op, const compile::Call& /*action*/) { op.handler = isa::handler_for<Call>(); }
void bind(Op& op, const compile::Return& /*action*/) { op.handler = isa::handler_for<Return>(); }

}  // namespace warpsan::engine
