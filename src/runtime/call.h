// One call of the runtime API, from the moment it takes the lock until it returns.
#pragma once

#include <driver_types.h>

#include <functional>
#include <mutex>
#include <span>
#include <string_view>
#include <utility>

#include "findings/finding.h"
#include "runtime/observe/argument.h"
#include "runtime/runtime.h"

namespace warpsan::runtime {

/// What stream 0 means to the calling code: see nvcc's --default-stream.
enum class DefaultStream : uint8_t { legacy, per_thread };

inline uint64_t address_of(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

template <typename Pointer = void*>
Pointer as_pointer(uint64_t address) {
  return reinterpret_cast<Pointer>(address);
}

/// A call that has been made, kept cheaply in case a finding names it.
struct Caller {
  const char* name = "";
  findings::StackId stack = 0;

  findings::Origin origin() const { return {.call = name, .stack = stack}; }
};

class CallTrace;

/// Looks up a call's arguments and reports what is wrong with them. Every `fail` and every failed look-up throws,
/// and `run` turns that into the call's error code, so an API function reads as its successful path.
class Call {
 public:
  /// For reporting alone. A call of the API goes through `run`.
  Call(const char* name, DefaultStream default_stream) : name_(name), default_stream_(default_stream) {}
  ~Call();
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  using Body = void (*)(Call&, void* closure);
  /// The arguments are only for --trace.
  static cudaError_t run(const char* name, DefaultStream default_stream, Body body, void* closure,
                         std::span<const CallArgument> arguments);

  template <typename Callable>
  static cudaError_t run(const char* name, DefaultStream default_stream, Callable callable,
                         std::span<const CallArgument> arguments = {}) {
    const Body body = [](Call& call, void* self) { (*static_cast<Callable*>(self))(call); };
    return run(name, default_stream, body, &callable, arguments);
  }

  /// Null without --trace.
  CallTrace* trace() const { return trace_; }
  Runtime& runtime() const { return runtime_; }
  std::string_view name() const { return name_; }
  findings::StackId stack();
  Caller caller() { return {name_, stack()}; }
  findings::Origin origin() { return caller().origin(); }
  /// Takes on another call's name and stack, and gives those that it had.
  Caller act_as(Caller other) { return {std::exchange(name_, other.name), std::exchange(stack_, other.stack)}; }

  /// The thread's current device, ready for work: this is where a sticky error ends a call.
  Device& device();
  /// For queries, which a sticky error does not affect.
  Device& device_at(int ordinal);
  const std::shared_ptr<Stream>& default_stream(DefaultStream which);
  std::shared_ptr<Stream> stream(cudaStream_t handle);
  std::shared_ptr<Event> event(cudaEvent_t handle) { return find(runtime_.events, handle); }
  std::shared_ptr<Pool> pool(cudaMemPool_t handle) { return find(runtime_.pools, handle); }
  template <typename T>
  std::shared_ptr<T> find(const HandleTable<T>& table, const void* handle) {
    device();
    std::shared_ptr<T> found = table.find(address_of(handle));
    if (found && !found->destroyed) return found;
    fail_for_handle(T::kNoun, address_of(handle), found.get(), table.was_issued(address_of(handle)));
  }

  template <typename T>
  T& deref(T* pointer, const char* argument) {
    if (pointer == nullptr) fail_for_null(argument);
    return *pointer;
  }
  void require(bool is_valid, const char* argument, int64_t value);
  void require_at_most(uint64_t limit, const char* argument, uint64_t value);
  template <typename T>
  void require_on_device(const T& resource, int ordinal, cudaError_t error = cudaErrorInvalidResourceHandle) {
    if (resource.device != ordinal) fail_for_foreign(T::kNoun, resource, ordinal, error);
  }

  /// Reports a finding, or counts it if this place has had one like it. `error` is what the call returns.
  template <typename Evidence>
  findings::FindingId report(cudaError_t error, Evidence evidence, std::optional<findings::LaunchInfo> launch = {}) {
    evidence.call = describe(error);
    return send({std::move(evidence), std::move(launch)}, error);
  }
  template <typename Evidence>
  [[noreturn]] void fail(cudaError_t error, Evidence evidence, std::optional<findings::LaunchInfo> launch = {}) {
    report(error, std::move(evidence), std::move(launch));
    fail_as_reported(error);
  }
  [[noreturn]] static void fail_as_reported(cudaError_t error);
  /// Fails with no finding of its own: the call is counted under `cause`.
  [[noreturn]] void fail_because(findings::FindingId cause, cudaError_t error);
  [[noreturn]] void fail_unsupported(findings::UnsupportedUse::What what, std::string detail = {});

  /// The finding that explains why the program holds a null device pointer; 0 if there is none.
  findings::FindingId cause_of_null_pointer();
  findings::HostCall describe(cudaError_t error);

  /// Runs the program's own code, which may take as long as it likes, or wait for a thread that calls CUDA.
  void run_unlocked(const std::function<void()>& code);

 private:
  cudaError_t attempt(Body body, void* closure);
  void begin();
  findings::FindingId send(const findings::Finding& finding, cudaError_t error);
  [[noreturn]] void fail_for_null(const char* argument);
  [[noreturn]] void fail_for_handle(std::string_view noun, uint64_t handle, const Resource* found, bool was_issued);
  [[noreturn]] void fail_for_foreign(std::string_view noun, const Resource& resource, int ordinal, cudaError_t error);

  const char* name_;
  DefaultStream default_stream_;
  Runtime& runtime_ = Runtime::instance();
  std::unique_lock<std::recursive_mutex> lock_{runtime_.mutex};
  findings::StackId stack_ = this_thread().kernel_stack;
  CallTrace* trace_ = nullptr;
  bool is_nested_ = std::exchange(this_thread().in_call, true);
};

}  // namespace warpsan::runtime
