#include "runtime/call.h"

#include <xmmintrin.h>

#include <cerrno>

#include "memory/fill.h"
#include "runtime/contexts.h"
#include "runtime/errors.h"
#include "runtime/host/python_lines.h"
#include "runtime/host/threads.h"
#include "runtime/machine.h"
#include "runtime/observe/trace.h"
#include "runtime/schedule/schedule.h"

namespace warpsan::runtime {
namespace {

using findings::BadLifecycle;
using findings::FailedCall;
using findings::UnsupportedUse;

struct Failure {
  cudaError_t error;
};

/// Gives warpsan the default floating-point mode, and the program its own mode, flags and errno back.
class HiddenFromProgram {
 public:
  HiddenFromProgram() { _mm_setcsr(kDefaultMode); }
  ~HiddenFromProgram() {
    _mm_setcsr(mode_);
    errno = errno_;
  }
  HiddenFromProgram(const HiddenFromProgram&) = delete;
  HiddenFromProgram& operator=(const HiddenFromProgram&) = delete;

 private:
  static constexpr unsigned kDefaultMode = _MM_MASK_MASK;

  int errno_ = errno;
  unsigned mode_ = _mm_getcsr();
};

constinit thread_local const DriverCall* next_call = nullptr;

/// A driver call's body, behind the check of what it needs.
struct GuardedBody {
  Needs needs;
  Call::Body body;
  void* closure;

  static void run(Call& call, void* self) {
    const auto& [needs, body, closure] = *static_cast<GuardedBody*>(self);
    if (needs != Needs::nothing) require_initialized(call);
    if (needs == Needs::context) require_context(call);
    body(call, closure);
  }
};

/// Asked several times in every call, so it does not measure the name.
bool is_drivers(const char* name) { return name[0] != '\0' && name[1] != '\0' && is_driver_function({name, 3}); }

/// "cudaMemcpyHtoD" for "cuMemcpyHtoD": rules that go by the start of a name then hold for both APIs.
std::string runtime_spelling(std::string_view name) {
  return is_driver_function(name) ? "cuda" + std::string(name.substr(2)) : std::string(name);
}

const char* error_name_for(std::string_view call, cudaError_t error) {
  return is_driver_function(call) ? driver_error_name(driver_error(error)) : error_name(error);
}

void destroy_streams_of_ended_threads(Call& call) {
  for (const uint64_t thread : take_ended_threads()) {
    if (thread == this_thread().serial) continue;  // It calls from a destructor that came later still.
    for (const auto& device : call.runtime().devices) {
      if (const auto entry = device->per_thread_streams.extract(thread))
        call.runtime().streams.destroy(*entry.mapped(), call.origin());
    }
  }
}

}  // namespace

const DriverCall*& next_driver_call() { return next_call; }

void fail_for_driver_rule(Call& call, cudaError_t error, const char* rule, int64_t value, int64_t limit) {
  call.fail(error,
            FailedCall{.problem = FailedCall::Problem::driver_rule, .argument = rule, .value = value, .limit = limit});
}

Call::~Call() {
  if (is_nested_) return;
  // A fork may have caught another thread in the middle of a change.
  if (!runtime_.forked) runtime_.schedule->races.settle();
  this_thread().in_call = false;
}

[[gnu::always_inline]] inline cudaError_t Call::attempt(Body body, void* closure) {
  try {
    begin();
    if (runtime_.options.streams != findings::StreamOrder::eager && !is_nested_ &&
        !HeldWork::may_outlast(runtime_spelling(name_)))
      runtime_.schedule->backlog.release_held(*this);
    body(*this, closure);
    return cudaSuccess;
  } catch (const Failure& failure) {
    if (failure.error == cudaErrorNotReady) return failure.error;  // It is not kept as the last error (observed).
    runtime_.history.has_failure = true;
    return this_thread().last_error = failure.error;
  } catch (const std::exception& error) {
    report(cudaErrorUnknown, UnsupportedUse{.what = UnsupportedUse::What::internal_error, .detail = error.what()});
    return this_thread().last_error = cudaErrorUnknown;
  }
}

cudaError_t Call::run(const char* name, DefaultStream default_stream, Body body, void* closure,
                      std::span<const CallArgument> arguments) {
  const DriverCall* const driver = std::exchange(next_call, nullptr);
  if (driver != nullptr && driver->part_of != nullptr) {
    body(*driver->part_of, closure);
    return cudaSuccess;
  }
  const HiddenFromProgram hidden;
  const char* called = driver != nullptr ? driver->name : name;
  const PythonLines lines(this_thread().is_within_call() ? nullptr : called);
  Call call(driver != nullptr ? driver->name : name, driver != nullptr ? driver->default_stream : default_stream);
  std::optional<CallTrace> trace;
  if (call.runtime_.options.trace && !call.is_nested_) call.trace_ = &trace.emplace(call, arguments);
  if (driver == nullptr) {
    note_initialized();
    const cudaError_t error = call.attempt(body, closure);
    if (trace) trace->returns(error);
    return error;
  }
  // The driver has no last error, and leaves the runtime's alone.
  const cudaError_t last_error = this_thread().last_error;
  GuardedBody guarded{driver->needs, body, closure};
  const cudaError_t error = call.attempt(GuardedBody::run, &guarded);
  this_thread().last_error = last_error;
  if (trace && error != cudaSuccess) trace->set_failure(error_name_for(driver->name, error));
  if (trace) trace->returns(cudaSuccess);
  return error;
}

void Call::begin() {
  runtime_.schedule_teardown();
  if (this_thread().serial == 0) this_thread().serial = ++runtime_.threads;
  if (!runtime_.started) memory::fill_word = runtime_.options.fill.value_or(memory::kFreshWord);
  if (runtime_.torn_down) {
    runtime_.history.called_after_teardown = true;
    fail(cudaErrorCudartUnloading,
         BadLifecycle{.problem = BadLifecycle::Problem::after_teardown, .created = runtime_.started});
  }
  if (runtime_.forked) {
    fail(cudaErrorInitializationError,
         BadLifecycle{.problem = BadLifecycle::Problem::after_fork, .created = runtime_.started});
  }
  // Not `origin`, which would keep this stack, and so tell the first call from later ones on its line.
  if (!runtime_.started) runtime_.start({name_, with_python_lines(runtime_.channel, runtime_.stacks.current().id)});
  if (runtime_.devices.empty()) fail_for_lack_of_device(*this);
}

findings::StackId Call::stack() {
  if (stack_ == 0) stack_ = with_python_lines(runtime_.channel, runtime_.stacks.current().id);
  return stack_;
}

Device& Call::device() {
  if (this_thread().in_host_function) {
    fail(cudaErrorNotPermitted, BadLifecycle{.problem = BadLifecycle::Problem::in_host_function});
  }
  if (!is_drivers(name_)) ensure_context(*this);
  Device& current = *runtime_.devices[this_thread().device];
  if (current.fault && current.fault->seen_by_host) fail_because(current.fault->cause, current.fault->error);
  return current;
}

Device& Call::device_at(int ordinal) {
  const int64_t count = std::ssize(runtime_.devices);
  if (ordinal >= 0 && ordinal < count) return *runtime_.devices[ordinal];
  fail(cudaErrorInvalidDevice,
       FailedCall{.problem = FailedCall::Problem::no_such_device, .value = ordinal, .limit = count});
}

const std::shared_ptr<Stream>& Call::default_stream(DefaultStream which) {
  Device& current = device();
  if (is_drivers(name_)) require_context(*this);
  if (which == DefaultStream::legacy) return current.legacy_stream;
  std::shared_ptr<Stream>& stream = current.per_thread_streams[this_thread().serial];
  if (!stream) {
    destroy_streams_of_ended_threads(*this);
    announce_end_of_thread(this_thread().serial);
    stream = runtime_.streams.create(current.ordinal(), origin());
    stream->kind = Stream::Kind::per_thread;
    runtime_.schedule->races.stream_created(*stream);
  }
  return stream;
}

std::shared_ptr<Stream> Call::stream(cudaStream_t handle) {
  if (handle == nullptr) return default_stream(default_stream_);
  if (handle == cudaStreamLegacy) return default_stream(DefaultStream::legacy);
  if (handle == cudaStreamPerThread) return default_stream(DefaultStream::per_thread);
  return find(runtime_.streams, handle);
}

void Call::require(bool is_valid, const char* argument, int64_t value) {
  if (is_valid) return;
  fail(cudaErrorInvalidValue,
       FailedCall{.problem = FailedCall::Problem::bad_argument, .argument = argument, .value = value});
}

void Call::require_at_most(uint64_t limit, const char* argument, uint64_t value) {
  if (value <= limit) return;
  fail(cudaErrorInvalidValue, FailedCall{.problem = FailedCall::Problem::over_limit,
                                         .argument = argument,
                                         .value = static_cast<int64_t>(value),
                                         .limit = static_cast<int64_t>(limit)});
}

findings::HostCall Call::describe(cudaError_t error) {
  return {.name = name_, .stack = stack(), .error = error == cudaSuccess ? "" : error_name_for(name_, error)};
}

findings::FindingId Call::send(const findings::Finding& finding, cudaError_t error) {
  History& history = runtime_.history;
  findings::FindingId& id = history.reported[{stack(), finding.evidence.index(), error}];
  if (id != 0) {
    runtime_.channel.count_repeat(id);
    return id;
  }
  id = runtime_.channel.report(finding);
  const bool is_unsupported = std::holds_alternative<UnsupportedUse>(finding.evidence);
  const std::string call = runtime_spelling(name_);
  const bool writes = is_unsupported || finding.launch || call.starts_with("cudaLaunch") ||
                      call.starts_with("cudaMemcpy") || call.starts_with("cudaMemset");
  if (writes && error != cudaSuccess) history.lost_write = id;
  if (history.unsupported == 0 && is_unsupported) history.unsupported = id;
  return id;
}

void Call::fail_as_reported(cudaError_t error) { throw Failure{error}; }

void Call::fail_because(findings::FindingId cause, cudaError_t error) {
  runtime_.channel.count_consequence(
      {.cause = cause, .call = name_, .error = error_name_for(name_, error), .stack = stack()});
  fail_as_reported(error);
}

void Call::fail_unsupported(UnsupportedUse::What what, std::string detail) {
  fail(cudaErrorNotSupported, UnsupportedUse{.what = what, .detail = std::move(detail)});
}

findings::FindingId Call::cause_of_null_pointer() {
  History& history = runtime_.history;
  if (history.tolerated_allocation) {
    history.tolerated_allocation->is_probe = false;
    history.failed_allocation = runtime_.channel.report({.evidence = *history.tolerated_allocation});
    history.tolerated_allocation.reset();
  }
  return history.failed_allocation != 0 ? history.failed_allocation : history.unsupported;
}

void Call::run_unlocked(const std::function<void()>& code) {
  runtime_.schedule->races.settle();
  this_thread().in_call = false;
  lock_.unlock();
  code();
  lock_.lock();
  this_thread().in_call = true;
}

void Call::fail_for_null(const char* argument) {
  fail(cudaErrorInvalidValue, FailedCall{.problem = FailedCall::Problem::null_argument, .argument = argument});
}

void Call::fail_for_handle(std::string_view noun, uint64_t handle, const Resource* found, bool was_issued) {
  const findings::FindingId unsupported = runtime_.history.unsupported;
  if (!was_issued && unsupported != 0) fail_because(unsupported, cudaErrorInvalidResourceHandle);
  BadLifecycle evidence{
      .problem = was_issued ? BadLifecycle::Problem::destroyed_handle : BadLifecycle::Problem::unknown_handle,
      .noun = std::string(noun),
      .handle = handle};
  if (found != nullptr) {
    evidence.created = found->created;
    evidence.destroyed = found->destroyed;
  }
  fail(cudaErrorInvalidResourceHandle, evidence);
}

void Call::fail_for_foreign(std::string_view noun, const Resource& resource, int ordinal, cudaError_t error) {
  fail(error, BadLifecycle{.problem = BadLifecycle::Problem::foreign_handle,
                           .noun = std::string(noun),
                           .created = resource.created,
                           .handle_device = resource.device,
                           .used_device = ordinal});
}

}  // namespace warpsan::runtime
