#include "gpu/failures.h"

#include <driver_types.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "findings/host_stack.h"
#include "gpu/driver.h"
#include "gpu/launches.h"
#include "gpu/process.h"
#include "runtime/errors.h"
#include "support/vendor_libraries.h"

namespace warpsan::gpu {
namespace {

/// Null nearly always. A plain pointer, since calls go on after a thread's destructors.
constinit thread_local findings::Finding* suspected = nullptr;
std::atomic<findings::FindingId> spoiler_of_capture = 0;

template <typename Item>
bool is_among(const Item& item, std::initializer_list<std::type_identity_t<Item>> items) {
  return std::ranges::count(items, item) != 0;
}

bool is_probe(const Call& call) {
  constexpr uint64_t kAbsurdSize = uint64_t{1} << 44;
  const std::string_view name = call.outermost;
  struct Sized {
    void* result;
    size_t bytes;
  };
  if (call.result() == cudaErrorMemoryAllocation) {
    const bool is_sized = is_among(name, {"cudaMalloc", "cudaMallocAsync", "cudaMallocManaged", "cudaMallocHost",
                                          "cudaHostAlloc", "cuMemAlloc", "cuMemAllocAsync"});
    return !is_sized || call.arguments<Sized>().bytes < kAbsurdSize;
  }
  return is_among<int>(call.result(), {cudaErrorPeerAccessAlreadyEnabled, CUDA_ERROR_NOT_FOUND}) ||
         is_among(name, {"cuPointerGetAttribute", "cuCtxGetDevice", "cuMemGetAddressRange"});
}

/// "cuBLAS", if the call is that library's own.
std::string calling_library() {
  const findings::HostStack stack = findings::RawStack::capture().by_module();
  const auto is_between = [&](const findings::HostFrame& frame) {
    const std::string_view file = std::string_view(frame.module).substr(frame.module.rfind('/') + 1);
    return frame.module == stack.front().module || file.starts_with("libcupti") || file.starts_with("libcuda");
  };
  const auto caller = std::ranges::find_if_not(stack, is_between);
  const VendorLibrary* library = caller != stack.end() ? vendor_library_at(caller->module) : nullptr;
  return library != nullptr ? std::string(library->name) : "";
}

std::pair<std::string, std::string> name_and_message(const Call& call) {
  const auto error = static_cast<cudaError_t>(call.result());
  if (call.domain == Domain::runtime) return {runtime::error_name(error), runtime::error_message(error)};
  const char *name = "an unknown error", *message = name;
  driver<"cuGetErrorName">(call.result(), &name);
  driver<"cuGetErrorString">(call.result(), &message);
  return {name != nullptr ? name : std::to_string(call.result()), message != nullptr ? message : "an unknown error"};
}

}  // namespace

bool can_fail(std::string_view function) {
  return !function.starts_with("__") &&
         !is_among(function, {"cudaGetErrorName", "cudaGetErrorString", "cudaCreateChannelDesc", "cudaGetLastError",
                              "cudaPeekAtLastError", "cuGetProcAddress", "cuGetExportTable", "cudaGetExportTable"});
}

bool is_sticky(int error) {
  return is_among<int>(error, {cudaErrorIllegalAddress, cudaErrorLaunchTimeout, cudaErrorAssert,
                               cudaErrorHardwareStackError, cudaErrorIllegalInstruction, cudaErrorMisalignedAddress,
                               cudaErrorInvalidAddressSpace, cudaErrorInvalidPc, cudaErrorLaunchFailure});
}

void suspect(findings::Finding cause) { delete std::exchange(suspected, new findings::Finding(std::move(cause))); }

void clear_suspects() { delete std::exchange(suspected, nullptr); }

void report_failure(const Call& call) {
  const std::unique_ptr<findings::Finding> cause(std::exchange(suspected, nullptr));
  const int error = call.result();
  if (error == CUDA_ERROR_NOT_READY || (error == CUDA_ERROR_DEINITIALIZED && call.domain == Domain::driver)) return;
  if (is_sticky(error)) blame_running_launch(error);
  if (process().is_second_run()) return;

  const findings::Origin origin = call.full_origin();
  auto [name, message] = name_and_message(call);
  const findings::HostCall failed{origin.call, origin.stack, std::move(name)};
  findings::Channel& channel = process().channel;
  findings::FindingId earlier = is_sticky(error) ? process().fault.load() : 0;
  if (error == cudaErrorStreamCaptureInvalidated) earlier = spoiler_of_capture;
  if (earlier != 0) return channel.count_consequence({earlier, failed.name, failed.error, failed.stack});

  findings::Finding finding = cause && !is_sticky(error) ? *cause : findings::Finding{findings::RefusedCall{}};
  if (auto* refused = std::get_if<findings::RefusedCall>(&finding.evidence)) {
    refused->message = std::move(message);
    refused->library = calling_library();
    refused->is_probe = !is_sticky(error) && (is_probe(call) || !refused->library.empty());
  }
  const auto name_call = [&](auto& evidence) {
    if constexpr (requires { evidence.call = failed; }) evidence.call = failed;
  };
  std::visit(name_call, finding.evidence);
  if (finding.launch) finding.launch->stack = origin.stack;
  const findings::FindingId id = channel.report(finding);
  if (is_sticky(error)) process().fault = id;
  if (error >= cudaErrorStreamCaptureUnsupported && error <= cudaErrorStreamCaptureWrongThread) spoiler_of_capture = id;
}

}  // namespace warpsan::gpu
