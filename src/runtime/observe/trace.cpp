#include "runtime/observe/trace.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "findings/transport/feed.h"
#include "runtime/errors.h"
#include "runtime/observe/signatures.h"
#include "runtime/schedule/job.h"

namespace warpsan::runtime {
namespace {

using findings::TracedValue;
using findings::TraceEvent;
using Form = CallArgument::Form;

constexpr size_t kMostMembers = 8;

template <typename T>
T read_as(const void* place, size_t bytes = sizeof(T)) {
  T value{};
  std::memcpy(static_cast<void*>(&value), place, std::min(bytes, sizeof value));
  return value;
}

/// A handle's upper bits are its type, which makes it no address, and its lower ones count in steps of 16.
bool is_handle(uint64_t word) { return word >> 48 != 0 && (word >> 32 & 0xFFFF) == 0 && word % 16 == 0; }
std::string handle_text(uint64_t word) { return fmt::format("#{}", static_cast<uint32_t>(word) / 16 + 1); }

std::string stream_text(uint64_t handle) {
  if (handle == address_of(cudaStreamLegacy)) return "cudaStreamLegacy";
  if (handle == address_of(cudaStreamPerThread)) return "cudaStreamPerThread";
  if (handle == 0) return "0";
  return is_handle(handle) ? handle_text(handle) : fmt::format("{:#x}", handle);
}

std::optional<TracedValue> into_allocation(const Runtime& runtime, uint64_t address) {
  const auto allocation = runtime.memory.nearest(address);
  if (!allocation) return std::nullopt;
  return TracedValue{
      .kind = TracedValue::Kind::pointer, .bits = address - allocation->address, .object = allocation->object};
}

TracedValue pointer_value(const Runtime& runtime, uint64_t address) {
  if (address == 0) return {.text = "NULL"};
  if (is_handle(address)) return {.text = handle_text(address)};
  if (auto value = into_allocation(runtime, address)) return std::move(*value);
  const Registry& registry = runtime.registry;
  if (const auto kernel = registry.kernels.find(as_pointer(address)); kernel != registry.kernels.end())
    return {.kind = TracedValue::Kind::kernel, .text = kernel->second.name};
  if (const auto variable = registry.variables.find(address); variable != registry.variables.end()) {
    return {.kind = TracedValue::Kind::pointer,
            .object = findings::Object{.kind = findings::ObjectKind::global_variable, .name = variable->second.name}};
  }
  return {.text = fmt::format("{:#x}", address)};
}

std::string integer_text(const Call& call, const DeclaredParameter& parameter, const CallArgument& argument,
                         const void* place) {
  const auto bits = read_as<uint64_t>(place, argument.bytes);
  const unsigned spare = 64 - 8 * argument.bytes;
  const int64_t extended = static_cast<int64_t>(bits << spare) >> spare;
  if (std::string name = name_of_value(call.name(), parameter, extended); !name.empty()) return name;
  return argument.form == Form::signed_integer ? std::to_string(extended) : std::to_string(bits);
}

TracedValue unnamed_value(const Call& call, const DeclaredParameter& parameter, const CallArgument& argument,
                          const void* place) {
  switch (argument.form) {
    case Form::pointer:
      if (parameter.type == "cudaStream_t") return {.text = stream_text(read_as<uint64_t>(place))};
      return pointer_value(call.runtime(), read_as<uint64_t>(place));
    case Form::signed_integer:
    case Form::unsigned_integer:
      return {.text = integer_text(call, parameter, argument, place)};
    case Form::real:
      return {.text = fmt::format("{:g}", argument.bytes == 4 ? read_as<float>(place) : read_as<double>(place))};
    case Form::dimensions: {
      const auto size = read_as<Dim3>(place);
      return {.text = fmt::format("({},{},{})", size.x, size.y, size.z)};
    }
    case Form::extent: {
      const auto size = read_as<cudaExtent>(place);
      return {.text = fmt::format("({},{},{})", size.width, size.height, size.depth)};
    }
    case Form::location: {
      const auto location = read_as<cudaMemLocation>(place);
      return {.text = location.type == cudaMemLocationTypeDevice ? fmt::format("device {}", location.id) : "host"};
    }
    case Form::opaque:
      break;
  }
  return {.text = "{...}"};
}

/// The arguments as the call begins, or else its results. A null pointer for a result is shown as an argument.
std::vector<TracedValue> values_of(const Call& call, std::span<const CallArgument> arguments, bool results) {
  std::vector<TracedValue> values;
  const DeclaredParameter* parameter = parameters_of(call.name(), arguments.size()).data();
  for (const CallArgument& argument : arguments) {
    const void* place = argument.is_result ? read_as<const void*>(argument.place) : argument.place;
    if ((argument.is_result && place != nullptr) == results) {
      values.push_back(place != nullptr ? unnamed_value(call, *parameter, argument, place)
                                        : TracedValue{.text = "NULL"});
      values.back().name = parameter->name;
      values.back().is_result = results;
    }
    ++parameter;
  }
  return values;
}

TracedValue parameter_value(const Runtime& runtime, const std::byte* place, uint32_t bytes) {
  TracedValue value{.kind = TracedValue::Kind::bits, .bits = read_as<uint64_t>(place, bytes), .bytes = bytes};
  for (uint32_t offset = 0; offset + 8 <= bytes && value.members.size() < kMostMembers; offset += 8) {
    if (auto member = into_allocation(runtime, read_as<uint64_t>(place + offset)))
      value.members.push_back(std::move(*member));
  }
  return value;
}

void send(TraceEvent event) {
  event.process = getpid();
  event.thread = gettid();
  findings::send(std::move(event));
}

void send_launch(Call& call, TraceEvent::Kind kind, std::string kernel, const KernelLaunch& launch, uint64_t stream) {
  TraceEvent event{.kind = kind, .stack = call.stack(), .stream = stream == 0 ? "" : stream_text(stream)};
  if (launch.function) {
    const engine::KernelInfo& known = info(*launch.function->kernel);
    kernel = known.name;
    for (const auto& [offset, size] : known.parameters) {
      if (offset + size <= launch.parameters.size())
        event.values.push_back(parameter_value(call.runtime(), &launch.parameters[offset], size));
    }
  }
  event.launch = {std::move(kernel), launch.grid, launch.block, launch.dynamic_shared_bytes};
  send(std::move(event));
}

}  // namespace

CallTrace::CallTrace(Call& call, std::span<const CallArgument> arguments) : call_(call), arguments_(arguments) {
  send({.stack = call.stack(), .name = std::string(call.name()), .values = values_of(call, arguments, false)});
}

void CallTrace::add_integer(const char* name, int64_t value) {
  late_values_.push_back({.name = name, .text = std::to_string(value)});
}

void CallTrace::add_word(const char* name, uint64_t word) {
  // Programs are mapped above 4 GiB, and few sizes are as large.
  const auto number = static_cast<int64_t>(word);
  if (number == static_cast<int32_t>(word)) return add_integer(name, number);
  late_values_.emplace_back(pointer_value(call_.runtime(), word)).name = name;
}

void CallTrace::launches(const void* kernel, const KernelLaunch& launch, cudaStream_t stream) {
  send_launch(call_, TraceEvent::Kind::launch, pointer_value(call_.runtime(), address_of(kernel)).text, launch,
              address_of(stream));
}

void CallTrace::returns(cudaError_t error) {
  if (error != cudaSuccess) failure_ = error_name(error);
  if (failure_.empty()) std::ranges::move(values_of(call_, arguments_, true), std::back_inserter(late_values_));
  send({.kind = TraceEvent::Kind::call_returns, .name = std::string(failure_), .values = std::move(late_values_)});
  findings::keep_step_with_launcher();
}

void trace_simple_call(const char* name, cudaError_t result) {
  if (!Runtime::instance().options.trace || this_thread().kernel_stack != 0) return;
  const int program_errno = errno;
  Call call(name, DefaultStream::legacy);
  CallTrace(call, {}).returns(result);
  errno = program_errno;
}

void trace_kernel_start(Call& call, const Job& job) {
  const uint64_t stream = job.stream->kind == Stream::Kind::created ? job.stream->handle : 0;
  send_launch(call, TraceEvent::Kind::kernel_starts, "", std::get<KernelLaunch>(job.work), stream);
}

}  // namespace warpsan::runtime
