#include "gpu/snapshot.h"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <map>

#include "compile/address_layout.h"
#include "gpu/allocations.h"
#include "gpu/driver.h"
#include "gpu/launch_limits.h"
#include "gpu/process.h"
#include "gpu/streams.h"
#include "replay/obstacle.h"
#include "replay/pointers.h"
#include "runtime/errors.h"
#include "runtime/host/python_api.h"

namespace warpsan::gpu {
namespace {

using capture::Buffer;
using findings::ObjectKind;
using findings::Obstacle;
using replay::kPointerSlack;
using replay::Obstructed;

/// Set in the address of a variable that has taken the place of freed memory, so that a capture can hold both.
constexpr uint64_t kSetAside = uint64_t{1} << 56;

void read_from_gpu(const Buffer& buffer, std::string& bytes, CUstream stream) {
  bytes.resize(buffer.object.size);
  if (buffer.object.kind == ObjectKind::pinned) {
    std::memcpy(bytes.data(), reinterpret_cast<const void*>(buffer.address), bytes.size());
    return;
  }
  CUresult error = driver<"cuMemcpyAsync">(bytes.data(), buffer.address & ~kSetAside, bytes.size(), stream);
  if (error == CUDA_SUCCESS) error = driver<"cuStreamSynchronize">(stream);
  if (error != CUDA_SUCCESS)
    throw Obstructed{Obstacle::unreadable_memory, runtime::error_name(static_cast<cudaError_t>(error))};
}

std::string pack_parameters(const KernelWork& work, const engine::KernelInfo& kernel) {
  std::string packed(kernel.parameter_bytes, '\0');
  if (work.parameters != nullptr) {
    for (void** argument = work.parameters; const auto& [offset, size] : kernel.parameters)
      std::memcpy(&packed[offset], *argument++, size);
    return packed;
  }
  const char* given = nullptr;
  size_t bytes = 0;
  for (void** entry = work.extra; entry != nullptr && *entry != CU_LAUNCH_PARAM_END; entry += 2) {
    if (*entry == CU_LAUNCH_PARAM_BUFFER_POINTER) given = static_cast<const char*>(entry[1]);
    if (*entry == CU_LAUNCH_PARAM_BUFFER_SIZE) bytes = *static_cast<const size_t*>(entry[1]);
  }
  if (given != nullptr) std::memcpy(packed.data(), given, std::min(bytes, packed.size()));
  return packed;
}

capture::Gpu describe_gpu() {
  capture::Gpu gpu{device_name(), static_cast<uint32_t>(device_attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT))};
  driver<"cuCtxGetLimit">(&gpu.stack_limit, CU_LIMIT_STACK_SIZE);
  driver<"cuCtxGetLimit">(&gpu.heap_limit, CU_LIMIT_MALLOC_HEAP_SIZE);
  return gpu;
}

/// Memory of the driver's that the program did not get by allocating it: another process's, or another module's.
std::optional<Buffer> ask_driver_for(uint64_t address) {
  Buffer buffer{.object = {.allocated = findings::Origin{}}};
  const bool is_known =
      driver<"cuPointerGetAttribute">(&buffer.address, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, address) ==
          CUDA_SUCCESS &&
      driver<"cuPointerGetAttribute">(&buffer.object.size, CU_POINTER_ATTRIBUTE_RANGE_SIZE, address) == CUDA_SUCCESS;
  return is_known && buffer.object.size != 0 ? std::optional(buffer) : std::nullopt;
}

class Gatherer {
 public:
  Gatherer(CUstream stream, const findings::Origin& call, replay::Programs& programs, capture::Capture spare)
      : stream_(stream),
        programs_(programs),
        capture_{.gpu = describe_gpu(), .call = call, .shows_unwritten = process().fills_new_memory()} {
    for (Buffer& buffer : spare.buffers) spare_[buffer.address] = std::move(buffer.before);
  }

  void add(const KernelWork& work) {
    const replay::Outline& outline = outline_of(work.kernel, programs_);
    const engine::KernelInfo& info = engine::info(*outline.kernel);
    follows_pointers_ |= outline.follows_pointers;
    capture::Kernel step{.launch = work.describe(capture_.call.stack),
                         .code = add_code(*work.kernel.module),
                         .cluster = work.cluster.volume() != 0 ? work.cluster : info.required_cluster.value_or(Dim3{}),
                         .cooperative = work.cooperative,
                         .resident_blocks = resident_blocks(work),
                         .parameters = pack_parameters(work, info)};
    replay::for_each_word(info, step.parameters, [&](uint64_t /*offset*/, uint64_t word) {
      if (!compile::may_be_global_address(word)) return;
      if (std::optional<Buffer> old = allocation_near(word, 0); old && old->object.freed) choose(std::move(*old));
      if (follow(word)) return;
      if (std::optional<Buffer> other = ask_driver_for(word)) choose(std::move(*other));
    });
    for (auto [address, variable] : variables_) {
      if (variable.code != step.code || !outline.variables.contains(variable.object.name)) continue;
      if (const Buffer* other = overlapping(variable); other != nullptr && other->object.name.empty())
        variable.address |= kSetAside;
      choose(std::move(variable));
    }
    capture_.steps.emplace_back(std::move(step));
  }

  void add(const capture::Copy& copy) {
    reach(copy.to, copy.bytes);
    reach(copy.from, copy.bytes);
    capture_.steps.emplace_back(copy);
  }

  void add(const capture::Fill& fill) {
    reach(fill.to, fill.bytes);
    capture_.steps.emplace_back(fill);
  }

  capture::Capture finish() && {
    capture::AddressRange span = span_of_allocations();
    if (!variables_.empty())
      span = {std::min(span.begin, variables_.begin()->first), std::max(span.end, variables_.rbegin()->second.end())};
    while (!unread_.empty()) {
      Buffer& buffer = *unread_.back();
      unread_.pop_back();
      buffer.before = std::move(spare_[buffer.address]);
      read_from_gpu(buffer, buffer.before, stream_);
      if (!follows_pointers_) continue;
      replay::for_each_word(buffer.before, [&](uint64_t /*offset*/, uint64_t word) {
        if (word + kPointerSlack >= span.begin && word <= span.end + kPointerSlack) follow(word);
      });
    }
    for (auto& [address, buffer] : chosen_) capture_.buffers.push_back(std::move(buffer));
    return std::move(capture_);
  }

 private:
  static const Buffer* holder_of(const std::map<uint64_t, Buffer>& buffers, uint64_t address) {
    const auto above = buffers.upper_bound(address);
    return above != buffers.begin() && address < std::prev(above)->second.end() ? &std::prev(above)->second : nullptr;
  }

  uint32_t add_code(Module& module) {
    const auto index = static_cast<uint32_t>(std::ranges::find(capture_.codes, module.code()) - capture_.codes.begin());
    if (index < capture_.codes.size()) return index;
    capture_.codes.push_back(module.code());
    for (findings::Object& variable : programs_.load(module.code()).variables()) {
      if (const uint64_t address = module.address_of(variable.name, variable.size))
        variables_[address] = {address, std::move(variable), index};
    }
    return index;
  }

  bool follow(uint64_t address) {
    if (holder_of(chosen_, address) != nullptr) return true;
    const Buffer* variable = holder_of(variables_, address);
    std::optional<Buffer> buffer = variable != nullptr ? *variable : allocation_near(address, kPointerSlack);
    if (buffer) choose(std::move(*buffer));
    return buffer.has_value();
  }

  /// A graph may copy the host's own memory.
  void reach(uint64_t address, uint64_t bytes) {
    if (holder_of(chosen_, address) == nullptr && holder_of(variables_, address) == nullptr &&
        !allocation_near(address, 0))
      choose(ask_driver_for(address).value_or(Buffer{address, {.kind = ObjectKind::pinned, .size = bytes}}));
    follow(address);
    const Buffer* buffer = holder_of(chosen_, address);
    if (buffer == nullptr || buffer->object.freed || bytes > buffer->end() - address)
      throw Obstructed{Obstacle::graph, "a copy or memset that is not within one live buffer"};
  }

  const Buffer* overlapping(const Buffer& buffer) const {
    const auto above = chosen_.lower_bound(buffer.address);
    return above != chosen_.end() && above->first < buffer.end() ? &above->second : holder_of(chosen_, buffer.address);
  }

  void choose(Buffer buffer) {
    if (overlapping(buffer) != nullptr) return;
    // A pool's block is put down to whichever array first needed it.
    if (process().options.keeps_pools && runtime::PythonApi::find() != nullptr && buffer.object.allocated)
      buffer.object.allocated->stack = 0;
    Buffer& chosen = chosen_[buffer.address] = std::move(buffer);
    if (chosen.object.freed) return;
    unread_.push_back(&chosen);
    bytes_ += chosen.object.size;
    if (bytes_ > capture::largest_capture()) {
      throw Obstructed{Obstacle::too_large, fmt::format("over {} MiB, a quarter of this machine's memory",
                                                        capture::largest_capture() >> 20)};
    }
  }

  CUstream stream_;
  replay::Programs& programs_;
  capture::Capture capture_;
  std::map<uint64_t, std::string> spare_;
  std::map<uint64_t, Buffer> variables_, chosen_;
  std::vector<Buffer*> unread_;
  uint64_t bytes_ = 0;
  bool follows_pointers_ = false;
};

}  // namespace

const replay::Outline& outline_of(const Kernel& kernel, replay::Programs& programs) {
  if (!kernel.module) throw Obstructed{Obstacle::no_ptx};
  return programs.load(kernel.module->code()).outline(kernel.name->symbol);
}

capture::Capture take_snapshot(std::span<const Work> work, CUstream stream, const findings::Origin& call,
                               replay::Programs& programs, capture::Capture spare) {
  Gatherer gatherer(stream, call, programs, std::move(spare));
  for (const Work& step : work) std::visit([&](const auto& each) { gatherer.add(each); }, step);
  if (wait_for(stream) == CUDA_ERROR_NOT_READY) throw Obstructed{Obstacle::waits_for_others};
  if (process().options.compares) wait_for_other_streams();
  return std::move(gatherer).finish();
}

void add_results(capture::Capture& capture, CUstream stream) {
  for (Buffer& buffer : capture.buffers) {
    if (!buffer.object.freed) read_from_gpu(buffer, buffer.after.emplace(), stream);
  }
}

void add_host_memory(capture::Capture& capture) {
  std::ifstream list("/proc/self/maps");
  for (capture::AddressRange range; (list >> std::hex >> range.begin).ignore() >> range.end;
       list.ignore(INT32_MAX, '\n')) {
    if (list.ignore().get() == 'r') capture.host_memory.push_back(range);
  }
}

}  // namespace warpsan::gpu
