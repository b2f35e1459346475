// printf, assert, malloc and free in kernels.
#include <fmt/core.h>

#include "engine/handlers.h"
#include "engine/kernel.h"
#include "engine/run/device_printf.h"
#include "engine/run/grid.h"
#include "engine/undefined/in_memory.h"
#include "engine/undefined/propagation.h"
#include "support/align.h"

namespace warpsan::engine {
namespace {

using findings::ObjectKind;
using isa::Lanes;
using isa::Op;

constexpr uint64_t kHeapGranule = 16;

/// One lane's call.
class SystemCall {
 public:
  SystemCall(Warp& warp, uint32_t pc, unsigned lane) : warp_(warp), block_(*warp.block), pc_(pc), lane_(lane) {}

  uint64_t print() {
    if (argument(0) == 0) return -1;
    uint64_t next = argument(1);
    const PrintfArguments arguments{[&](unsigned bytes) {
                                      next = align_up(next, bytes) + bytes;
                                      return read(next - bytes, bytes);
                                    },
                                    [&](uint64_t address, size_t limit) { return string_at(address, limit); }};
    return format_device_printf(string_at(argument(0)), arguments, block_.output);
  }

  uint64_t fail_assertion() {
    findings::DeviceAbort evidence{
        .cause = findings::DeviceAbort::Cause::assertion,
        .site = warp_.describe(pc_, lane_),
        .thread = warp_.thread(lane_),
        .expression = string_at(argument(0)),
        .stated_position = {string_at(argument(3)), string_at(argument(1)), static_cast<uint32_t>(argument(2))}};
    const auto& [block, thread] = evidence.thread;
    const findings::DeviceFrame& where = evidence.stated_position;
    block_.worker->error_output[block_.index] +=
        fmt::format("{}:{}: {}: block: [{},{},{}], thread: [{},{},{}] Assertion `{}` failed.\n", where.file, where.line,
                    where.function, block.x, block.y, block.z, thread.x, thread.y, thread.z, evidence.expression);
    end_launch(warp_, pc_, Trap::assertion, std::move(evidence));
    return 0;
  }

  uint64_t allocate() {
    DeviceState& device = block_.worker->grid.device;
    const uint64_t size = argument(0);
    if (size <= device.heap_limit) {
      const uint64_t used = device.heap_used += charge_for(size);
      if (used <= device.heap_limit) {
        const auto allocation = warp_.kernel->memory.allocate(
            {.kind = ObjectKind::device_heap, .size = size, .device = device.ordinal, .allocated = origin("malloc")});
        if (allocation) return allocation->address;
      }
      device.heap_used -= charge_for(size);
    }
    device.malloc_failed = true;
    return 0;
  }

  uint64_t release() {
    const uint64_t address = argument(0);
    if (address == 0 || has_lane(warp_.undefined_address, lane_)) return 0;
    memory::AddressSpace& memory = warp_.kernel->memory;
    const auto allocation = memory.nearest(address);
    if (allocation && allocation->address == address && allocation->object.kind == ObjectKind::device_heap &&
        memory.release(*allocation, origin("free"))) {
      block_.worker->grid.device.heap_used -= charge_for(allocation->size());
      return 0;
    }
    block_.worker->log.find_or_add({pc_}, block_.index, false, [&] {
      findings::BadDeviceFree evidence{warp_.describe(pc_, lane_), warp_.thread(lane_), address};
      if (allocation) {
        evidence.object = allocation->object;
        evidence.offset = static_cast<int64_t>(address - allocation->address);
      }
      return evidence;
    });
    return 0;
  }

 private:
  static uint64_t charge_for(uint64_t size) { return align_up(std::max<uint64_t>(size, 1), kHeapGranule); }

  uint64_t argument(size_t index) const { return warp_.bits(warp_.kernel->instruction(pc_).sources[index], lane_); }
  findings::Origin origin(const char* call) const { return {call, block_.launch().stack, warp_.describe(pc_, lane_)}; }

  uint64_t read(uint64_t address, unsigned bytes) {
    const LaneValue value = read_bytes(warp_, {pc_, lane_, address}, bytes).value_or(LaneValue{});
    if (value.undefined.bits != 0)
      report_undefined(warp_, pc_, lane_, findings::UndefinedUse::As::argument, value.undefined.taint);
    return value.bits;
  }

  std::string string_at(uint64_t address, size_t limit = std::string::npos) {
    std::string text;
    for (char next = 0; text.size() < limit && (next = static_cast<char>(read(address++, 1))) != 0;) text += next;
    return text;
  }

  Warp& warp_;
  Block& block_;
  uint32_t pc_;
  unsigned lane_;
};

template <uint64_t (SystemCall::*kFunction)()>
void call_in_each_lane(const Op* op, Lanes& lanes) {
  Warp& warp = Warp::of(lanes);
  const auto pc = static_cast<uint32_t>(op->immediate);
  for (const unsigned lane : EachLane{warp.active}) {
    const uint64_t result = (SystemCall(warp, pc, lane).*kFunction)();
    for (const compile::Reg reg : warp.kernel->instruction(pc).results) warp.write(reg, lane, {result});
  }
  warp.pc = pc + 1;
}

}  // namespace

void bind(Op& op, const compile::SystemCall& action) {
  using Function = compile::SystemCall::Function;
  if (action.function == Function::printf) op.handler = call_in_each_lane<&SystemCall::print>;
  if (action.function == Function::assert_fail) op.handler = call_in_each_lane<&SystemCall::fail_assertion>;
  if (action.function == Function::malloc) op.handler = call_in_each_lane<&SystemCall::allocate>;
  if (action.function == Function::free) op.handler = call_in_each_lane<&SystemCall::release>;
}

}  // namespace warpsan::engine
