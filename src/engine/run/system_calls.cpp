// printf, assert, malloc and free in kernels, and the way to the device runtime.
#include <fmt/core.h>

#include <stdexcept>

#include "compile/address_layout.h"
#include "engine/handlers.h"
#include "engine/kernel.h"
#include "engine/run/device_printf.h"
#include "engine/run/grid.h"
#include "engine/system_call.h"
#include "engine/undefined/in_memory.h"
#include "engine/undefined/propagation.h"
#include "support/align.h"

namespace warpsan::engine {
namespace {

using findings::ObjectKind;
using isa::Lanes;
using isa::Op;

uint64_t charge_for(uint64_t size) {
  constexpr uint64_t kHeapGranule = 16;
  return align_up(std::max<uint64_t>(size, 1), kHeapGranule);
}

void call_in_each_lane(const Op* op, Lanes& lanes) {
  using Function = compile::SystemCall::Function;
  Warp& warp = Warp::of(lanes);
  const auto pc = static_cast<uint32_t>(op->immediate);
  const compile::Instruction& instruction = warp.kernel->instruction(pc);
  const Function function = instruction.as<compile::SystemCall>()->function;
  DeviceRuntime* runtime = warp.block->launch().runtime;
  if (function == Function::runtime && runtime == nullptr) throw std::logic_error("the launch has no device runtime");
  for (const unsigned lane : EachLane{warp.active}) {
    SystemCall call(warp, pc, lane);
    uint64_t result = 0;
    if (function == Function::printf) result = call.print();
    if (function == Function::assert_fail) result = call.fail_assertion();
    if (function == Function::malloc) result = call.allocate(call.argument(0), "malloc");
    if (function == Function::free) call.release(call.argument(0), "free");
    if (function == Function::runtime) result = runtime->answer(call);
    for (const compile::Reg reg : instruction.results) warp.write(reg, lane, {result});
  }
  warp.pc = pc + 1;
}

}  // namespace

SystemCall::SystemCall(Warp& warp, uint32_t pc, unsigned lane)
    : warp_(warp), block_(*warp.block), pc_(pc), lane_(lane) {}

std::string_view SystemCall::name() const { return warp_.kernel->instruction(pc_).as<compile::SystemCall>()->name; }
size_t SystemCall::argument_count() const { return warp_.kernel->instruction(pc_).sources.size(); }
uint64_t SystemCall::block() const { return block_.index; }
uint32_t SystemCall::thread() const { return warp_.index * kWarpSize + lane_; }
findings::DeviceSite SystemCall::site() const { return warp_.describe(pc_, lane_); }
findings::Origin SystemCall::origin(const char* call) const { return {call, block_.launch().stack, site()}; }

uint64_t SystemCall::argument(size_t index) const {
  return warp_.bits(warp_.kernel->instruction(pc_).sources[index], lane_);
}

uint64_t SystemCall::print() {
  if (argument(0) == 0) return -1;
  uint64_t next = argument(1);
  const PrintfArguments arguments{[&](unsigned bytes) {
                                    next = align_up(next, bytes) + bytes;
                                    return read(next - bytes, bytes);
                                  },
                                  [&](uint64_t address, size_t limit) { return string_at(address, limit); }};
  // A GPU's buffer holds less than this for all blocks together.
  constexpr size_t kMostOutput = 64 << 20;
  std::string text;
  const int count = format_device_printf(string_at(argument(0)), arguments, text);
  if (block_.output.size() >= kMostOutput) return count;
  block_.output += text;
  if (block_.output.size() >= kMostOutput)
    block_.worker->error_output[block_.index] +=
        "warpsan: a block has printed 64 MiB; the rest of its output is dropped\n";
  return count;
}

uint64_t SystemCall::fail_assertion() {
  findings::DeviceAbort evidence{
      .cause = findings::DeviceAbort::Cause::assertion,
      .site = site(),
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

uint64_t SystemCall::allocate(uint64_t size, const char* call) {
  DeviceState& device = block_.worker->grid.device;
  if (size <= device.heap_limit) {
    const uint64_t used = device.heap_used += charge_for(size);
    if (used <= device.heap_limit) {
      const auto allocation = warp_.kernel->memory.allocate(
          {.kind = ObjectKind::device_heap, .size = size, .device = device.ordinal, .allocated = origin(call)});
      if (allocation) return allocation->address;
    }
    device.heap_used -= charge_for(size);
  }
  device.malloc_failed = true;
  return 0;
}

bool SystemCall::release(uint64_t address, const char* call) {
  if (address == 0 || has_lane(warp_.undefined_address, lane_)) return true;
  memory::AddressSpace& memory = warp_.kernel->memory;
  const auto allocation = memory.nearest(address);
  if (allocation && allocation->address == address && allocation->object.kind == ObjectKind::device_heap &&
      memory.release(*allocation, origin(call))) {
    block_.worker->grid.device.heap_used -= charge_for(allocation->size());
    return true;
  }
  block_.worker->log.find_or_add({pc_}, block_.index, false, [&] {
    findings::BadDeviceFree evidence{site(), warp_.thread(lane_), address};
    if (allocation) {
      evidence.object = allocation->object;
      evidence.offset = static_cast<int64_t>(address - allocation->address);
    }
    return evidence;
  });
  return false;
}

uint64_t SystemCall::read(uint64_t address, unsigned bytes) {
  const LaneValue value = read_bytes(warp_, {pc_, lane_, address}, bytes).value_or(LaneValue{});
  if (value.undefined.bits != 0)
    report_undefined(warp_, pc_, lane_, findings::UndefinedUse::As::argument, value.undefined.taint);
  return value.bits;
}

void SystemCall::write(uint64_t address, std::span<const std::byte> bytes) {
  for (const std::byte byte : bytes) {
    const std::optional<Target> target = resolve(warp_, {pc_, lane_, address++, 1, findings::AccessKind::write});
    if (!target) return;
    const uint64_t offset = target->byte(lane_, 0);
    target->data(warp_)[offset] = byte;
    if (target->region == nullptr || target->region->defined != nullptr) target->definedness(warp_).define(offset, 1);
  }
}

std::optional<findings::Object> SystemCall::private_object_at(uint64_t address) {
  const compile::Window window = compile::window_of(address);
  if (window != compile::Window::shared && window != compile::Window::local) return std::nullopt;
  const std::optional<Target> target = resolve_silently(warp_, {pc_, lane_, address, 1});
  return target ? std::optional(describe_object(warp_, *target)) : std::nullopt;
}

std::string SystemCall::string_at(uint64_t address, size_t limit) {
  std::string text;
  for (char next = 0; text.size() < limit && (next = static_cast<char>(read(address++, 1))) != 0;) text += next;
  return text;
}

std::vector<std::string_view> runtime_calls(const Kernel& kernel) {
  std::vector<std::string_view> names;
  for (uint32_t pc = 0; pc < kernel.ops.size(); ++pc) {
    const auto* call = kernel.instruction(pc).as<compile::SystemCall>();
    if (call != nullptr && !call->name.empty()) names.push_back(call->name);
  }
  return names;
}

void bind(Op& op, const compile::SystemCall& /*action*/) { op.handler = call_in_each_lane; }

}  // namespace warpsan::engine
