// The device runtime's launches, copies and memsets, and the streams and events that order them.
#include <array>
#include <bit>
#include <cstring>

#include "runtime/api/checked_work.h"
#include "runtime/graphs/launch.h"
#include "runtime/in_kernel/parent_grid.h"
#include "runtime/kernels/loading.h"
#include "runtime/memory/regions.h"

namespace warpsan::runtime {
namespace {

using findings::FailedCall;
using GraphProblem = findings::BadGraphCall::Problem;

void require_in_kernel(const KernelCall& at, bool is_valid, const char* argument, uint64_t value,
                       cudaError_t error = cudaErrorInvalidValue) {
  if (is_valid) return;
  at.call.fail(error, FailedCall{.problem = FailedCall::Problem::not_in_kernel,
                                 .argument = argument,
                                 .value = static_cast<int64_t>(value)});
}

void require_global(const KernelCall& at, uint64_t pointer) {
  if (const auto object = at.thread.private_object_at(pointer)) {
    at.call.fail(cudaErrorInvalidValue, findings::PrivatePointer{.object = *object});
  }
}

Dim3 dim3_at(const KernelCall& at, size_t index) {
  return {at.argument<uint32_t>(index), static_cast<uint32_t>(at.thread.argument(index) >> 32),
          at.argument<uint32_t>(index + 1)};
}

KernelLaunch shape_at(const KernelCall& at, size_t index) {
  return {.grid = dim3_at(at, index),
          .block = dim3_at(at, index + 2),
          .dynamic_shared_bytes = at.argument<uint32_t>(index + 4)};
}

const engine::KernelInfo& kernel_at(const KernelCall& at, uint64_t address) {
  return info(*find_function(at.call, at.call.device(), at.grid.host_stub(at.call, address))->kernel);
}

ParentGrid::ParameterBuffer& new_buffer(KernelCall& at, uint64_t bytes) {
  const auto allocation = at.call.runtime().memory.allocate({.kind = findings::ObjectKind::device_heap,
                                                             .size = std::max<uint64_t>(bytes, 1),
                                                             .name = "launch parameters",
                                                             .device = at.call.device().ordinal()});
  if (!allocation) throw std::bad_alloc();
  at.result = allocation->address;
  return at.grid.parameter_buffers[allocation->address] = {allocation};
}

void get_buffer(KernelCall& at) { new_buffer(at, at.thread.argument(1)); }

void get_buffer_with_shape(KernelCall& at) {
  ParentGrid::ParameterBuffer& buffer = new_buffer(at, kernel_at(at, at.thread.argument(0)).parameter_bytes);
  buffer.kernel = at.thread.argument(0);
  buffer.shape = shape_at(at, 1);
}

/// Says whether the child may be given them. A struct's padding is undefined, so only whole words are asked for.
bool check_parameters(const KernelCall& at, const engine::KernelInfo& kernel, const memory::Allocation& buffer) {
  for (uint32_t index = 0; index < kernel.parameters.size(); ++index) {
    const auto [offset, size] = kernel.parameters[index];
    if ((size == 4 || size == 8) && !buffer.defined.is_defined(offset) &&
        !buffer.defined.is_defined(offset + size - 1)) {
      at.thread.read(buffer.address + offset, size);
    }
    for (uint32_t word = align_up(offset, 8); word + 8 <= offset + size; word += 8) {
      uint64_t value = 0;
      std::memcpy(&value, buffer.data + word, sizeof value);
      const auto object = at.thread.private_object_at(value);
      if (!object) continue;
      at.call.runtime().history.lost_write =
          at.call.report(cudaSuccess, findings::PrivatePointer{{}, *object, kernel.name, index});
      return false;
    }
  }
  return true;
}

void launch(KernelCall& at, const ParentGrid::ParameterBuffer& buffer, uint64_t stream) {
  const engine::KernelInfo& kernel = kernel_at(at, buffer.kernel);
  const memory::Allocation* bytes = buffer.allocation.get();
  at.call.require_at_most(bytes != nullptr ? bytes->size() : 0, "the size of the parameters", kernel.parameter_bytes);
  if (bytes != nullptr && !check_parameters(at, kernel, *bytes)) return;
  std::vector<const std::byte*> arguments;
  arguments.reserve(kernel.parameters.size());
  for (const auto& parameter : kernel.parameters) arguments.push_back(bytes->data + parameter.offset);
  KernelLaunch work =
      checked_launch(at.call, at.grid.host_stub(at.call, buffer.kernel), buffer.shape, arguments.data());
  at.grid.queue(at.call, at.grid.stream(at, stream), std::move(work));
}

const ParentGrid::ParameterBuffer& buffer_at(const KernelCall& at, size_t index) {
  const auto found = at.grid.parameter_buffers.find(at.thread.argument(index));
  at.call.require(found != at.grid.parameter_buffers.end(), "parameterBuffer", at.argument<int64_t>(index));
  return found->second;
}

void launch_from_buffer(KernelCall& at) {
  const ParentGrid::ParameterBuffer& buffer = buffer_at(at, 0);
  launch(at, buffer, at.thread.argument(1));
  at.call.runtime().memory.release(*buffer.allocation, {});
  at.grid.parameter_buffers.erase(at.thread.argument(0));
}

void launch_with_shape(KernelCall& at) {
  const auto allocation = at.thread.argument(1) != 0 ? buffer_at(at, 1).allocation : nullptr;
  launch(at, {allocation, at.thread.argument(0), shape_at(at, 2)}, at.thread.argument(7));
}

/// The stream is the last argument.
void queue(KernelCall& at, Work work) {
  at.grid.queue(at.call, at.grid.stream(at, at.thread.argument(at.thread.argument_count() - 1)), std::move(work));
}

void copy(KernelCall& at, cudaMemcpy3DParms wanted) {
  require_in_kernel(at, wanted.kind == cudaMemcpyDeviceToDevice || wanted.kind == cudaMemcpyDefault, "kind",
                    wanted.kind, cudaErrorInvalidMemcpyDirection);
  require_global(at, address_of(wanted.dstPtr.ptr));
  require_global(at, address_of(wanted.srcPtr.ptr));
  wanted.kind = cudaMemcpyDeviceToDevice;
  Copy work = checked_copy(at.call, wanted);
  if (!work.extent.empty()) queue(at, std::move(work));
}

void copy_linear(KernelCall& at) {
  copy(at, {.srcPtr = {at.pointer(1)},
            .dstPtr = {at.pointer(0)},
            .extent = {at.thread.argument(2), 1, 1},
            .kind = at.argument<cudaMemcpyKind>(3)});
}

void copy_2d(KernelCall& at) {
  copy(at, {.srcPtr = {at.pointer(2), at.thread.argument(3)},
            .dstPtr = {at.pointer(0), at.thread.argument(1)},
            .extent = {at.thread.argument(4), at.thread.argument(5), 1},
            .kind = at.argument<cudaMemcpyKind>(6)});
}

void copy_3d(KernelCall& at) {
  std::array<uint64_t, sizeof(cudaMemcpy3DParms) / 8> words{};
  for (size_t i = 0; i < words.size(); ++i) {
    words[i] = at.thread.read(at.thread.argument(0) + 8 * i, 8 * i == offsetof(cudaMemcpy3DParms, kind) ? 4 : 8);
  }
  copy(at, std::bit_cast<cudaMemcpy3DParms>(words));
}

void fill(KernelCall& at, const Region& region, const Extent& extent, uint8_t value) {
  if (extent.empty()) return;
  require_global(at, region.address);
  if (extent.height > 1) at.call.require_at_most(region.pitch, "width", extent.width);
  queue(at, Fill{check_device_region(at.call, region, extent), extent, value});
}

void fill_linear(KernelCall& at) {
  fill(at, {.address = at.thread.argument(0)}, {at.thread.argument(2)}, at.argument<uint8_t>(1));
}

void fill_2d(KernelCall& at) {
  fill(at, {.address = at.thread.argument(0), .pitch = at.thread.argument(1)},
       {at.thread.argument(3), at.thread.argument(4)}, at.argument<uint8_t>(2));
}

void fill_3d(KernelCall& at) {
  const uint64_t pitch = at.thread.argument(1);
  fill(at, {.address = at.thread.argument(0), .pitch = pitch, .slice_pitch = pitch * at.thread.argument(3)},
       {at.thread.argument(5), at.thread.argument(6), at.thread.argument(7)}, at.argument<uint8_t>(4));
}

void create_stream(KernelCall& at) {
  at.call.require_at_most(cudaStreamNonBlocking, "flags", at.argument<unsigned>(1));
  at.give(at.grid.create_stream(at.call));
}

void create_event(KernelCall& at) {
  const auto flags = at.argument<unsigned>(1);
  require_in_kernel(at, (flags & cudaEventDisableTiming) != 0, "flags", flags);
  at.give(at.grid.create_event(at.call));
}

void destroy_stream(KernelCall& at) {
  const auto stream = at.grid.stream(at, at.thread.argument(0));
  at.call.require(stream && stream->handle != 0, "stream", at.argument<int64_t>(0));
  at.call.runtime().streams.destroy(*stream, at.call.origin());
}

void destroy_event(KernelCall& at) {
  at.call.runtime().events.destroy(*at.grid.event(at, at.thread.argument(0)), at.call.origin());
}

template <typename Action, size_t EventIndex>
void use_event(KernelCall& at) {
  const auto event = at.grid.event(at, at.thread.argument(EventIndex));
  const uint64_t stream = at.thread.argument(1 - EventIndex);
  require_in_kernel(at, stream != ParentGrid::kTailLaunch && stream != ParentGrid::kFireAndForget, "stream", stream);
  at.grid.queue(at.call, at.grid.stream(at, stream), Action{event});
}

void launch_graph(KernelCall& at) {
  constexpr unsigned kStreamShift = 56;
  constexpr uint64_t kTail = 1, kSibling = 3;
  const Executable& executable = find_executable(at.call, as_pointer<cudaGraphExec_t>(at.thread.argument(0)));
  const uint64_t stream = std::rotr(at.thread.argument(1), kStreamShift);
  if (!at.grid.graph) fail_for_graph(at.call, cudaErrorNotSupported, GraphProblem::outside_graph);
  if (stream < kTail || stream > kSibling)
    fail_for_graph(at.call, cudaErrorInvalidValue, GraphProblem::not_graph_stream);
  if (!executable.plan->is_for_device || !executable.plan->is_uploaded) {
    fail_for_graph(at.call, cudaErrorInvalidValue, GraphProblem::not_device_graph);
  }
  const auto launch = std::make_shared<GraphLaunch>(executable, at.call.caller());
  if (stream == kTail) {
    at.grid.graph->tail.push_back(launch);
  } else {
    at.grid.fire_and_forget(launch);
  }
}

constexpr KernelFunction kFunctions[] = {
    {"GetParameterBufferV2", "cudaLaunchKernel", 6, get_buffer_with_shape},
    {"LaunchDeviceV2", "cudaLaunchKernel", 2, launch_from_buffer},
    {"GetParameterBuffer", "cudaGetParameterBuffer", 2, get_buffer},
    {"LaunchDevice", "cudaLaunchDevice", 8, launch_with_shape},
    {"MemcpyAsync", "cudaMemcpyAsync", 5, copy_linear},
    {"Memcpy2DAsync", "cudaMemcpy2DAsync", 8, copy_2d},
    {"Memcpy3DAsync", "cudaMemcpy3DAsync", 2, copy_3d},
    {"MemsetAsync", "cudaMemsetAsync", 4, fill_linear},
    {"Memset2DAsync", "cudaMemset2DAsync", 6, fill_2d},
    {"Memset3DAsync", "cudaMemset3DAsync", 9, fill_3d},
    {"StreamCreateWithFlags", "cudaStreamCreateWithFlags", 2, create_stream},
    {"StreamDestroy", "cudaStreamDestroy", 1, destroy_stream},
    {"StreamWaitEvent", "cudaStreamWaitEvent", 3, use_event<EventWait, 1>},
    {"EventCreateWithFlags", "cudaEventCreateWithFlags", 2, create_event},
    {"EventDestroy", "cudaEventDestroy", 1, destroy_event},
    {"EventRecord", "cudaEventRecord", 2, use_event<EventRecord, 0>},
    {"EventRecordWithFlags", "cudaEventRecordWithFlags", 3, use_event<EventRecord, 0>},
    {"GraphLaunch", "cudaGraphLaunch", 2, launch_graph},
};

}  // namespace

std::span<const KernelFunction> work_functions() { return kFunctions; }

}  // namespace warpsan::runtime
