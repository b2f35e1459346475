#include "replay/emulation.h"

#include <algorithm>
#include <cstring>

#include "memory/host_view.h"

namespace warpsan::replay {
namespace {

using findings::Obstacle;

memory::CopyEnd locate(const Placement& placement, uint64_t address) {
  const capture::Buffer& buffer = *placement.buffer_at(address);
  memory::Allocation& allocation = placement.of(buffer);
  return {&allocation, allocation.data + (address - buffer.address)};
}

void tell_debugger(const Programs& programs, memory::CopyEnd to, uint64_t bytes, const char* call) {
  if (debuggee::is_attached)
    debuggee::note_host_write(programs.memory.nearest(to.allocation->address), {{call}, to.offset(), bytes});
}

}  // namespace

Emulation::Emulation(const capture::Capture& capture, Programs& programs, const findings::Options& options,
                     findings::Channel* channel)
    : placement(capture, programs), capture_(capture), programs_(programs), options_(options), channel_(channel) {
  debuggee::attach();
  device_->multiprocessors = capture.gpu.multiprocessors;
  device_->stack_limit = capture.gpu.stack_limit;
  device_->heap_limit = capture.gpu.heap_limit;
  device_->heap_used = programs.heap.used_bytes;
  device_->peers = ~uint64_t{0};
  for (const capture::Step& step : capture.steps) {
    if (is_complete()) std::visit([&](const auto& each) { run(each); }, step);
  }
  programs.heap.used_bytes = device_->heap_used;
}

void Emulation::run(const capture::Copy& copy) const {
  const memory::CopyEnd to = locate(placement, copy.to), from = locate(placement, copy.from);
  std::memmove(to.data, from.data, copy.bytes);
  memory::DefinednessCopy().add_row(to, from, copy.bytes);
  tell_debugger(programs_, to, copy.bytes, "a copy");
}

void Emulation::run(const capture::Fill& fill) const {
  const memory::CopyEnd to = locate(placement, fill.to);
  memory::fill_with_word(to.data, fill.bytes, fill.word);
  to.allocation->defined.define(to.offset(), fill.bytes);
  tell_debugger(programs_, to, fill.bytes, "a memset");
}

engine::Launch Emulation::launch_for(const Launched& kernel) const {
  const capture::Kernel& step = kernel.step;
  const engine::KernelInfo& info = engine::info(*kernel.outline.kernel);
  engine::Launch launch{
      .kernel = kernel.outline.kernel,
      .grid = step.launch.grid,
      .block = step.launch.block,
      .dynamic_shared_bytes = step.launch.dynamic_shared_bytes,
      .parameters = std::as_bytes(std::span(kernel.parameters)),
      .resident_blocks = step.resident_blocks,
      .cooperative = step.cooperative,
      .seed = options_.seed,
      .workers = options_.workers,
      .stack = step.launch.stack,
      .stop = channel_ != nullptr ? &channel_->stop_requested() : nullptr,
      .progress = channel_ != nullptr ? &channel_->progress() : nullptr,
      .traces_all = std::ranges::any_of(capture_.buffers, [](auto& each) { return each.after.has_value(); }),
      .cluster = step.cluster};
  if (info.required_cluster.value_or(step.cluster) != step.cluster)
    throw Obstructed{Obstacle::unreadable_code, "the kernel needs another cluster than it was given"};
  if (const auto& blocks = options_.blocks) {
    if (blocks->first >= launch.grid.volume()) throw Obstructed{Obstacle::no_such_block};
    launch.choose_blocks(blocks->first, blocks->last);
  }
  return launch;
}

void Emulation::run(const capture::Kernel& step) {
  const Outline& outline = programs_.load(capture_.codes[step.code]).outline(step.launch.kernel);
  Launched& kernel = launched.emplace_back(step, outline, placement.parameters_for(step, outline));
  const engine::Launch launch = launch_for(kernel);
  std::optional<findings::Channel::RunningLaunch> running;
  if (channel_ != nullptr) running.emplace(*channel_, step.launch.kernel, step.launch.grid.volume());
  kernel.execution.emplace(launch, *device_).advance();
  kernel.result = kernel.execution->finish();
  for (findings::Finding& finding : kernel.result.findings) {
    if (Obstructed found = reconsider(finding.evidence, kernel); found.obstacle != Obstacle::none) {
      obstruction = std::move(found);
    } else if (channel_ != nullptr) {
      sent.push_back({&finding, channel_->report(finding)});
    }
  }
  kernel.execution->stop_at_findings();
}

/// The engine takes whatever a capture lacks for the kernel's mistake.
Obstructed Emulation::reconsider(findings::Evidence& evidence, const Launched& kernel) const {
  if (auto* access = std::get_if<findings::BadAccess>(&evidence)) return {reconsider(*access, kernel.outline)};
  if (const auto* free = std::get_if<findings::BadDeviceFree>(&evidence); free != nullptr && !free->object)
    return {Obstacle::foreign_memory};
  const auto* abort = std::get_if<findings::DeviceAbort>(&evidence);
  if (abort != nullptr && abort->cause == findings::DeviceAbort::Cause::bad_function_pointer)
    return {Obstacle::function_pointers};
  const auto* hang = std::get_if<findings::Hang>(&evidence);
  if (hang != nullptr && !hang->interrupted && (*kernel.execution)->polls_global_memory())
    return {Obstacle::waits_for_others};
  return {};
}

Obstacle Emulation::reconsider(findings::BadAccess& access, const Outline& outline) const {
  using enum findings::BadAccess::Problem;
  const bool has_faulted = !capture_.error.empty();
  access.traps &= has_faulted;
  if (access.problem != wild_pointer && access.problem != host_pointer) return Obstacle::none;
  const uint64_t address = access.sites.front().address;
  const bool is_hosts = std::ranges::any_of(
      capture_.host_memory, [&](capture::AddressRange range) { return address >= range.begin && address < range.end; });
  access.problem = is_hosts ? host_pointer : wild_pointer;
  return !has_faulted || (outline.uses_heap && !is_hosts) ? Obstacle::foreign_memory : Obstacle::none;
}

}  // namespace warpsan::replay
