#include "runtime/schedule/host_exclusion.h"

#include <algorithm>
#include <ranges>

#include "runtime/host/python_lines.h"
#include "runtime/machine.h"

namespace warpsan::runtime {

void HostExclusion::add(const memory::Allocation& allocation, unsigned flags) {
  if (!is_on_) return;
  const streams::Range bytes{allocation.address, allocation.address + allocation.size()};
  buffers_.try_emplace(bytes.end, Buffer{.bytes = bytes, .first_flags = flags, .flags = flags, .since = launches_});
}

void HostExclusion::attach(uint64_t address, unsigned flags, const std::shared_ptr<Stream>& stream) {
  const auto found = buffers_.upper_bound(address);
  if (found == buffers_.end() || found->second.bytes.begin > address) return;
  Buffer& buffer = found->second;
  buffer.flags = flags;
  buffer.stream = flags == cudaMemAttachSingle ? stream : nullptr;
  buffer.since = launches_;
  has_changed_ = true;
}

void HostExclusion::remove(const memory::Allocation& allocation) {
  buffers_.erase(allocation.address + allocation.size());
}

void HostExclusion::work_started(Call& call, const Job& job, streams::StreamId stream) {
  // A parent ends only after the kernels that it launches.
  if (!is_on_ || job.is_from_kernel || job.is_awaited) return;
  if (call.device_at(job.stream->device).profile.attribute("ConcurrentManagedAccess") != 0) return;
  const auto* launch = std::get_if<KernelLaunch>(&job.work);
  pending_[stream] = {.serial = ++launches_,
                      .stream = job.stream,
                      .launch = job.graph_launch.stack != 0 ? job.graph_launch : job.caller,
                      .name = launch != nullptr ? info(*launch->function->kernel).name : ""};
  has_changed_ = true;
}

void HostExclusion::work_ended(streams::StreamId stream) {
  const auto kernel = pending_.find(stream);
  if (kernel != pending_.end() && !kernel->second.end) kernel->second.end = order_.submit(stream);
}

bool HostExclusion::holds(const Kernel& kernel, const Buffer& buffer) {
  if (kernel.serial <= buffer.since) return false;
  if (!buffer.stream) return buffer.flags == cudaMemAttachGlobal;
  // When its stream is destroyed, memory goes back to what it was allocated as.
  return kernel.stream == buffer.stream || (buffer.stream->destroyed && buffer.first_flags == cudaMemAttachGlobal);
}

void HostExclusion::drop_completed() {
  const auto is_complete = [&](const auto& entry) { return entry.second.end && order_.is_complete(*entry.second.end); };
  has_changed_ |= std::erase_if(pending_, is_complete) != 0;
}

void HostExclusion::host_accessed(Call& call, streams::Range bytes, bool writes) {
  const auto found = buffers_.upper_bound(bytes.begin);
  if (found == buffers_.end() || found->second.bytes.begin >= bytes.end) return;
  const Buffer& buffer = found->second;
  drop_completed();
  std::optional<Kernel> latest;
  std::erase_if(pending_, [&](const auto& entry) {
    const Kernel& kernel = entry.second;
    if (!holds(kernel, buffer)) return false;
    if (kernel.end) order_.host_waits_for(order_.end_of(*kernel.end));
    if (!latest || kernel.serial > latest->serial) latest = kernel;
    return true;
  });
  if (!latest) return;
  has_changed_ = true;
  Runtime& runtime = call.runtime();
  runtime.channel.report({.evidence = findings::BusyManagedAccess{
                              .stack = stack_of_access(runtime.channel),
                              .is_write = writes,
                              .object = runtime.memory.nearest(buffer.bytes.begin)->object,
                              .offset = static_cast<int64_t>(bytes.within(buffer.bytes).begin - buffer.bytes.begin),
                              .launch = latest->launch.origin(),
                              .kernel = latest->name,
                              .device = call.device_at(latest->stream->device).profile.name,
                              .is_windows = runtime.machine->model.is_windows(),
                              .is_attached = latest->stream == buffer.stream}});
}

void HostExclusion::settle() {
  if (!is_on_) return;
  drop_completed();
  if (!std::exchange(has_changed_, false)) return;
  for (Buffer& buffer : buffers_ | std::views::values) {
    const bool is_held = std::ranges::any_of(pending_, [&](const auto& entry) { return holds(entry.second, buffer); });
    if (std::exchange(buffer.is_closed, is_held) == is_held) continue;
    const streams::Range pages = buffer.bytes.in_units(kPage);
    if (is_held) {
      guard_.close(pages);
    } else {
      guard_.reopen(pages);
    }
  }
}

}  // namespace warpsan::runtime
