#include "runtime/work.h"

#include <utility>

#include "debuggee/execution.h"
#include "runtime/memory/transfer.h"
#include "runtime/schedule/schedule.h"

namespace warpsan::runtime {
namespace {

cudaError_t error_for(engine::Trap trap) {
  switch (trap) {
    case engine::Trap::none:
      return cudaSuccess;
    case engine::Trap::illegal_address:
      return cudaErrorIllegalAddress;
    case engine::Trap::misaligned_address:
      return cudaErrorMisalignedAddress;
    case engine::Trap::invalid_address_space:
      return cudaErrorInvalidAddressSpace;
    case engine::Trap::illegal_instruction:
      return cudaErrorIllegalInstruction;
    case engine::Trap::invalid_pc:
      return cudaErrorInvalidPc;
    case engine::Trap::assertion:
      return cudaErrorAssert;
    case engine::Trap::launch_failure:
      return cudaErrorLaunchFailure;
    // What a half-run kernel leaves behind would only cause false findings, so these stop the device too.
    case engine::Trap::unsupported:
      return cudaErrorNotSupported;
    case engine::Trap::hang:
      return cudaErrorLaunchTimeout;
  }
  return cudaErrorUnknown;
}

/// The failed call that a finding follows from, by a null pointer or by memory that it left unwritten; or 0.
findings::FindingId cause_of(Call& call, const findings::Finding& finding) {
  const auto* access = std::get_if<findings::BadAccess>(&finding.evidence);
  if (access != nullptr && access->problem == findings::BadAccess::Problem::null_pointer) {
    return call.cause_of_null_pointer();
  }
  const auto* texture = std::get_if<findings::BadTextureUse>(&finding.evidence);
  if (texture != nullptr && texture->problem == findings::BadTextureUse::Problem::unknown_handle) {
    return call.runtime().history.unsupported;
  }
  const auto* use = std::get_if<findings::UndefinedUse>(&finding.evidence);
  const bool is_in_allocation = use != nullptr && use->source.object && use->source.object->id != 0;
  return is_in_allocation ? call.runtime().history.lost_write : 0;
}

/// Gives the finding's own id, or that of its cause.
findings::FindingId report_from_work(Call& call, const findings::Finding& finding, cudaError_t error) {
  const findings::FindingId cause = cause_of(call, finding);
  if (cause == 0) return call.runtime().channel.report(finding);
  const findings::HostCall work = call.describe(error);
  call.runtime().channel.count_consequence({cause, work.name, work.error, work.stack});
  return cause;
}

class Executor {
 public:
  Executor(Call& call, Device& device) : call_(call), device_(device) {}

  void operator()(const KernelLaunch&) const {}
  void operator()(const LibraryWork&) const {}

  void operator()(const Copy& copy) const {
    if (device_.fault) return;
    if (auto use = transfer(copy, call_.runtime().options.workers)) {
      use->copy = call_.origin();
      report_from_work(call_, {std::move(*use)}, cudaSuccess);
    }
    tell_debugger(copy.to, copy.extent);
  }

  void operator()(const Fill& fill) const {
    if (device_.fault) return;
    transfer(fill, call_.runtime().options.workers);
    tell_debugger(fill.to, fill.extent);
  }

  void operator()(const HostFunction& function) const {
    Runtime::flush_output(device_);
    const cudaError_t status = device_.fault ? device_.fault->error : cudaSuccess;
    // A GPU's driver has a thread of its own for these, so the caller's last error is not theirs to see or change.
    const ThreadState caller = this_thread();
    this_thread().last_error = cudaSuccess;
    this_thread().in_host_function = true;
    call_.run_unlocked([&]() noexcept { function.run(status); });
    this_thread() = caller;
  }

  void operator()(const StreamAllocation&) const {}
  void operator()(const StreamFree& free) const {
    call_.runtime().schedule->release_soon(call_.runtime(), free.allocation, call_.origin());
  }
  void operator()(const EventRecord& record) const { record.event->recorded_at = std::chrono::steady_clock::now(); }
  void operator()(const EventWait&) const {}
  void operator()(const Decision&) const {}

 private:
  void tell_debugger(const Region& to, const Extent& extent) const {
    if (!debuggee::is_attached || !to.allocation) return;
    debuggee::note_host_write(to.allocation, {call_.origin(), to.address - to.allocation->address, extent.width,
                                              extent.height, extent.depth, to.pitch, to.slice_pitch});
  }

  Call& call_;
  Device& device_;
};

}  // namespace

void perform(Call& call, Device& device, const Work& work) { std::visit(Executor(call, device), work); }

engine::Launch launch_for_engine(Call& call, const KernelLaunch& launch) {
  Runtime& runtime = call.runtime();
  return {.kernel = launch.function->kernel,
          .grid = launch.grid,
          .block = launch.block,
          .dynamic_shared_bytes = launch.dynamic_shared_bytes,
          .parameters = launch.parameters,
          .resident_blocks = launch.resident_blocks,
          .cooperative = launch.cooperative,
          .seed = runtime.options.seed,
          .workers = runtime.options.workers,
          .stack = call.stack(),
          .stop = &runtime.channel.stop_requested(),
          .progress = &runtime.channel.progress(),
          .cluster = launch.cluster};
}

void take_result(Call& call, Device& device, const engine::LaunchResult& result) {
  const cudaError_t error = error_for(result.trap);
  findings::FindingId last = 0;
  for (const findings::Finding& finding : result.findings) last = report_from_work(call, finding, error);
  if (error != cudaSuccess) device.fault = Fault{.error = error, .cause = last};
  if (RaceCheck& races = call.runtime().schedule->races; !races.exclusion.is_on()) {
    for (const auto& allocation : result.unfinished) races.unwritten_ends.after_launch(allocation);
  }
  if (result.read_clock) note_timing(call.runtime());
  if (device.state.heap_used != 0) device.heap_is_fixed = true;
  device.unflushed_output += result.output;
  device.unflushed_errors += result.error_output;
}

void note_timing(Runtime& runtime) {
  if (std::exchange(runtime.history.noted_timing, true)) return;
  runtime.channel.note("event times and device clocks measure warpsan on this CPU, and say nothing about a GPU");
}

}  // namespace warpsan::runtime
