#include "libraries/library_call.h"

#include <cstring>

#include "runtime/graphs/capture.h"
#include "runtime/memory/allocations.h"
#include "runtime/observe/trace.h"
#include "runtime/schedule/schedule.h"

namespace warpsan::libraries {

int LibraryCall::run(const char* name, const CommonStatuses& statuses,
                     const std::function<void(runtime::Call&)>& body) {
  const cudaError_t last_error = runtime::this_thread().last_error;
  int status = 0;
  const cudaError_t error = runtime::Call::run(name, runtime::DefaultStream::legacy, [&](runtime::Call& call) {
    try {
      body(call);
    } catch (const Refusal& refusal) {
      status = refusal.status.code;
      if (call.trace() != nullptr) call.trace()->set_failure(status != 0 ? refusal.status.name : "refused");
      call.runtime().history.has_failure = true;
      call.runtime().history.lost_write = refusal.cause;
    }
  });
  runtime::this_thread().last_error = last_error;
  return error == cudaSuccess ? status : statuses.runtime_failure.code;
}

Argument LibraryCall::word(const char* name) {
  const uint64_t value = reader_.integer();
  if (call.trace() != nullptr) call.trace()->add_word(name, value);
  return {name, position_++, static_cast<int64_t>(value)};
}

Argument LibraryCall::integer(const char* name) {
  const auto value = static_cast<int32_t>(reader_.integer());
  if (call.trace() != nullptr) call.trace()->add_integer(name, value);
  return {name, position_++, value};
}

int LibraryCall::choice(const char* name, int last) {
  const Argument argument = integer(name);
  if (argument.value < 0 || argument.value > last) refuse(argument);
  return static_cast<int>(argument.value);
}

uint64_t LibraryCall::peek(uint32_t position) const {
  ArgumentReader reader(registers_);
  for (; position > 0; --position) reader.integer();
  return reader.integer();
}

Operand LibraryCall::by_value(const char* name, Type type) {
  Operand operand{.pointer = {name, position_++}, .type = type, .place = Operand::Place::staged};
  const uint64_t halves[] = {reader_.floating(), size_of(type) > sizeof(uint64_t) ? reader_.floating() : 0};
  std::memcpy(operand.staged.data(), halves, sizeof halves);
  return operand;
}

Argument LibraryCall::non_null(const Argument& pointer) {
  if (pointer.value == 0) refuse(statuses_.bad_value, pointer, {.problem = ArgumentProblem::null_pointer});
  return pointer;
}

Argument LibraryCall::at_least(int64_t least, const Argument& argument) {
  if (argument.value < least) {
    refuse(statuses_.bad_value, argument, {.problem = ArgumentProblem::too_small, .limit = least});
  }
  return argument;
}

Argument LibraryCall::at_most(int64_t most, const Argument& argument) {
  if (argument.value > most)
    refuse(statuses_.bad_value, argument, {.problem = ArgumentProblem::too_large, .limit = most});
  return argument;
}

void LibraryCall::warn(const Argument& argument, findings::BadLibraryArgument evidence) {
  evidence.argument = argument.evidence();
  evidence.is_tolerated = true;
  report(call, {}, std::move(evidence));
}

void LibraryCall::wait_for_device() {
  runtime::require_safe_during_capture(call);
  runtime::wait(call, &call.device());
}

void LibraryCall::free_device_memory() {
  const void* pointer = runtime::as_pointer(word("devicePtr").value);
  if (pointer == nullptr) return;
  const auto allocation = runtime::find_to_free(call, pointer, {findings::ObjectKind::device});
  wait_for_device();
  call.runtime().schedule->release_soon(call.runtime(), allocation, call.origin());
}

void LibraryCall::refuse(Status status, const Argument& argument, findings::BadLibraryArgument evidence) {
  evidence.argument = argument.evidence();
  throw Refusal{status, report(call, status, std::move(evidence))};
}

void LibraryCall::refuse_handle(std::string_view noun, uint64_t handle, const runtime::Resource* found,
                                bool was_issued) {
  using Problem = findings::BadLifecycle::Problem;
  const Status status = statuses_.bad_handle;
  if (const findings::FindingId cause = call.runtime().history.unsupported; cause != 0 && !was_issued) {
    throw Refusal{status, count_under(cause, call, status)};
  }
  findings::BadLifecycle evidence{.problem = was_issued ? Problem::destroyed_handle : Problem::unknown_handle,
                                  .noun = std::string(noun),
                                  .handle = handle};
  if (found != nullptr) std::tie(evidence.created, evidence.destroyed) = std::tie(found->created, found->destroyed);
  throw Refusal{status, report(call, handle == 0 ? status : Status{}, std::move(evidence))};
}

}  // namespace warpsan::libraries
