// Any other call that fails, and host code that warpsan cannot check.
#include <fmt/core.h>

#include <filesystem>

#include "report/explain/host_call.h"
#include "report/explain/host_driver.h"
#include "support/driver_names.h"

namespace warpsan::report {
namespace {

using findings::FailedCall;
using findings::UnsupportedUse;

Wording word(const FailedCall& failure) {
  const std::string call = subject(failure.call);
  const auto value = static_cast<uint64_t>(failure.value);
  const auto limit = static_cast<uint64_t>(failure.limit);
  switch (failure.problem) {
    case FailedCall::Problem::null_argument:
      return {fmt::format("{} is given a null pointer for `{}`", call, failure.argument),
              failure.argument == "devPtr" ? "pass the address of the pointer that is to be set, as in `&p`" : ""};
    case FailedCall::Problem::bad_argument:
      return {fmt::format("{} does not accept {} for `{}`", call, failure.value, failure.argument), ""};
    case FailedCall::Problem::over_limit:
      return {fmt::format("{} is given {} for `{}`, and the limit here is {}", call, failure.value, failure.argument,
                          failure.limit),
              ""};
    case FailedCall::Problem::no_such_device:
      return {fmt::format("{} names device {}, but {}", call, failure.value,
                          limit == 1 ? "there is only device 0" : fmt::format("the devices are 0 to {}", limit - 1)),
              "check the number against `cudaGetDeviceCount`. To model more GPUs, list them: `--device h100,h100`"};
    case FailedCall::Problem::no_visible_device:
      if (!failure.argument.empty()) {
        return {fmt::format("{} fails, because the driver does not start with this {}", call, failure.argument),
                failure.argument.ends_with("ORDER") ? "set it to FASTEST_FIRST or PCI_BUS_ID, in capitals, or unset it"
                                                    : "name each GPU only once"};
      }
      return {fmt::format("{} finds no device, because CUDA_VISIBLE_DEVICES hides them all", call),
              "unset the variable; it counts the devices of `--device` from 0"};
    case FailedCall::Problem::out_of_memory:
      return {fmt::format("{} runs out of memory: it asks for {}, and {} are free", call, bytes(value), bytes(limit)),
              "check the call's result before using the pointer, free what is no longer needed, or work in pieces"};
    case FailedCall::Problem::absurd_size:
      if (failure.value >= 0) {
        return {fmt::format("{} asks for {}", call, bytes(value)), "the size may never have been set, or be a pointer"};
      }
      return {fmt::format("{} is given a negative size, {}, which as a `size_t` is enormous", call, failure.value),
              "look for a subtraction in the wrong order, or a product that overflowed `int`"};
    case FailedCall::Problem::not_a_kernel:
      return {fmt::format("{} is given a function that is not a kernel", call),
              is_driver_function(failure.call.name)
                  ? "pass what `cuModuleGetFunction` gave, and check that it succeeded"
                  : "pass the `__global__` function itself"};
    case FailedCall::Problem::event_not_recorded:
      return {fmt::format("{} is given an event for `{}` that was never recorded", call, failure.argument),
              "call `cudaEventRecord` on both events, and `cudaEventSynchronize` on the later one"};
    case FailedCall::Problem::event_not_timed:
      return {fmt::format("{} is given an event for `{}` that keeps no time", call, failure.argument),
              "create it without `cudaEventDisableTiming`"};
    case FailedCall::Problem::heap_in_use:
      return {"the device heap cannot be resized once a kernel has used `malloc`",
              "set the limit before the first launch"};
    case FailedCall::Problem::peer_unreachable:
      return {fmt::format("device {} cannot map the memory of device {}", limit, value),
              "ask `cudaDeviceCanAccessPeer` first, and fall back on `cudaMemcpyPeer`"};
    case FailedCall::Problem::peer_already_enabled:
      return {fmt::format("device {} already has access to device {}", limit, value), ""};
    case FailedCall::Problem::peer_not_enabled:
      return {fmt::format("device {} has no access to device {} to disable", limit, value), ""};
    case FailedCall::Problem::already_registered:
      return {fmt::format("{} is given memory that CUDA already knows", call),
              "register ordinary host memory once, and unregister it before freeing it"};
    case FailedCall::Problem::not_pinned:
      return {fmt::format("{} is given memory that is not pinned", call),
              "allocate it with `cudaHostAlloc`, or pin it with `cudaHostRegister`"};
    case FailedCall::Problem::not_managed:
      return {fmt::format("{} is given memory that is not managed", call),
              "allocate it with `cudaMallocManaged`, or remove the call"};
    case FailedCall::Problem::event_not_awaited:
      return {
          fmt::format("{} is called before the host has waited for the event given for `{}`", call, failure.argument),
          "call `cudaEventSynchronize` on the later event first"};
    case FailedCall::Problem::not_found:
      return {fmt::format("{} finds no `{}`", call, failure.argument),
              failure.call.name.find("Get") != std::string::npos && !failure.call.name.ends_with("BusId")
                  ? "give the mangled name, or declare it `extern \"C\"`"
                  : ""};
    case FailedCall::Problem::not_in_kernel:
      return {fmt::format("in a kernel, {} does not accept {} for `{}`", call, failure.value, failure.argument),
              "a kernel's events are `cudaEventDisableTiming` and its copies "
              "`cudaMemcpyDeviceToDevice`; the tail-launch and fire-and-forget streams take no events"};
    case FailedCall::Problem::foreign_to_grid:
      return {fmt::format("{} is given {} that this grid did not create", call, failure.argument),
              "create it in the kernel that uses it: those of the host, a parent or a child mean nothing here"};
    case FailedCall::Problem::wait_too_deep:
      return {fmt::format("{} is called in a grid at depth {}, and the limit is {}", call, value, limit),
              "raise it before the first launch, with `cudaDeviceSetLimit(cudaLimitDevRuntimeSyncDepth, n)`"};
    case FailedCall::Problem::wait_not_available:
      return {fmt::format("`{}` calls `cudaDeviceSynchronize`, which no kernel may from sm_90 on",
                          function_name(failure.argument)),
              "move what follows the wait to a kernel in `cudaStreamTailLaunch`, or check with `--device a100`"};
    case FailedCall::Problem::too_many_pending:
      return {fmt::format("more than {} launches from kernels {} pending at once", number(limit),
                          failure.is_probe ? "may be" : "are"),
              "raise the limit first, with `cudaDeviceSetLimit(cudaLimitDevRuntimePendingLaunchCount, n)`, or launch "
              "fewer and larger grids"};
    case FailedCall::Problem::misplaced_pool:
      return {fmt::format("a pool of {} is not inside one allocation, or overlaps another pool", bytes(value)),
              "give NVTX the address and the size of the memory that the pool has"};
    case FailedCall::Problem::misplaced_piece:
      return {fmt::format("a pool hands out {} that are in use already, or are not its own", bytes(value)),
              "check the pool's arithmetic, and that it unregisters each piece that it gets back"};
    case FailedCall::Problem::driver_rule:
      return word_driver_rule(failure);
  }
  return {};
}

Wording word(const UnsupportedUse& use) {
  const std::string file = std::filesystem::path(use.detail).filename();
  switch (use.what) {
    case UnsupportedUse::What::runtime_call:
      return {fmt::format("warpsan does not support {}", subject(use.call)), ""};
    case UnsupportedUse::What::feature:
      return {fmt::format("warpsan does not support {}", use.detail), ""};
    case UnsupportedUse::What::driver_call:
      if (use.detail.empty()) return {fmt::format("warpsan does not support {}", subject(use.call)), ""};
      return {fmt::format("warpsan does not support this old form of {}", subject(use.call)),
              fmt::format("call `{}`, as a program that includes cuda.h does", use.detail)};
    case UnsupportedUse::What::vendor_library:
      return {fmt::format("the program uses {}, which warpsan cannot run", file),
              "check your own kernels in a test that does not call this library"};
    case UnsupportedUse::What::stripped_runtime:
      if (file == "warp.so") {
        return {
            "warpsan cannot run NVIDIA Warp: warp.so holds a copy of the CUDA runtime without its symbols, and that "
            "copy reaches the driver through functions that are not documented",
            "Warp's own debug mode checks array indices: set `warp.config.mode = \"debug\"`"};
      }
      return {fmt::format("the CUDA runtime in {} is stripped of its symbols, so warpsan cannot stand in for it", file),
              "link it without `-s` and do not strip it, or link with `-cudart shared`"};
    case UnsupportedUse::What::unpatchable:
      return {fmt::format("the system does not let warpsan redirect the CUDA runtime in {}", use.detail),
              "run it where a process may make its own code writable"};
    case UnsupportedUse::What::no_ptx:
      return {fmt::format("the program has no PTX for `{}`, only {}", function_name(use.detail), listed(use.targets)),
              "warpsan runs PTX, not machine code. Build with `-arch=sm_90`, which keeps both, or add `-gencode "
              "arch=compute_90,code=compute_90`; in CMake, drop `-real` from CUDA_ARCHITECTURES"};
    case UnsupportedUse::What::damaged_fatbin:
      if (is_driver_function(use.call.name)) {
        return {fmt::format("{} is given no code that warpsan can read: {}", subject(use.call), use.detail),
                "give it the whole of a PTX file, a cubin or a fatbin; only calls that load a file take a path"};
      }
      return {fmt::format("the program's device code is damaged: {}", use.detail), "rebuild the program"};
    case UnsupportedUse::What::malformed_ptx:
      return {fmt::format("warpsan cannot read the program's PTX: {}", use.detail),
              "rebuild the program, in case the binary is damaged"};
    case UnsupportedUse::What::internal_error:
      return {fmt::format("warpsan failed in {}: {}", subject(use.call), use.detail), ""};
  }
  return {};
}

}  // namespace

Diagnostic explain(const FailedCall& failure, const Context& context) {
  Diagnostic diagnostic = diagnose_call(Kind::api_error, failure.call, context, word(failure));
  if (failure.related) {
    diagnostic.sections = {origin_section("created", *failure.related, "allocation", "created here", context)};
  }
  const bool allocates = failure.call.error == "cudaErrorMemoryAllocation";
  diagnostic.on_a_gpu = fmt::format("the call fails {}, and the next `cudaGetLastError` returns its error",
                                    allocates ? "and leaves the pointer null" : "in the same way");
  if (failure.call.name.starts_with("nvtx")) diagnostic.on_a_gpu = "nothing fails, and two buffers may share memory";
  if (failure.is_probe) {
    diagnostic.severity = Severity::warning;
    diagnostic.notes = {"this is only a warning, since a program may make this call just to find out"};
  }
  if (failure.is_probe && failure.call.error.empty()) {
    diagnostic.on_a_gpu =
        failure.problem == FailedCall::Problem::event_not_awaited
            ? "unless the work happens to be done, the call fails with cudaErrorNotReady and gives no time"
            : "unless enough of them have ended by then, the launch fails and its kernel never runs";
    diagnostic.notes = {"this is only a warning, since it depends on timing; here the call succeeded"};
  }
  // This error repeats a warning, whose call is counted already: the program went on to use the null pointer.
  if (failure.problem == FailedCall::Problem::out_of_memory && !failure.is_probe) diagnostic.count = 0;
  return diagnostic;
}

Diagnostic explain(const UnsupportedUse& use, const Context& context) {
  Diagnostic diagnostic = diagnose_call(Kind::unsupported, use.call, context, word(use));
  diagnostic.labels.front().text = "";
  if (use.call.stack == 0) diagnostic.labels.clear();
  diagnostic.notes = {"the call failed here without being run or checked, so what depends on it is unchecked too"};
  const bool one_for_all = use.what == UnsupportedUse::What::no_ptx;
  diagnostic.merge_key = one_for_all ? std::to_string(static_cast<int>(use.what)) : diagnostic.headline;
  return diagnostic;
}

}  // namespace warpsan::report
