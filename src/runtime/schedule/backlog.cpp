#include "runtime/schedule/backlog.h"

#include <algorithm>
#include <ranges>
#include <thread>

#include "engine/run/thread_pool.h"
#include "runtime/host/threads.h"
#include "runtime/schedule/schedule.h"

namespace warpsan::runtime {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::microseconds kShortestPause = 200us, kLongestPause = 20ms;
// How long nothing must move before a deadlock is declared: if every thread of the program is blocked, if some still
// run, and if the host keeps asking instead of waiting.
constexpr auto kQuietWhenBlocked = 100ms;
constexpr auto kQuietWhenLively = 30s;
constexpr auto kQuietWhenAsking = 10s;
constexpr uint64_t kManyQueries = 1000;

/// The call returns before the copy is made, so the program may change its buffer.
void stage_pageable_source(Job& job) {
  auto* copy = std::get_if<Copy>(&job.work);
  if (copy == nullptr || copy->from.allocation || copy->extent.empty() || job.is_awaited) return;
  if (job.graph_launch.stack != 0 || !job.staged.empty()) return;
  const auto& [width, height, depth] = copy->extent;
  const uint64_t span = (depth - 1) * copy->from.slice_pitch + (height - 1) * copy->from.pitch + width;
  const auto* source = as_pointer<const std::byte*>(copy->from.address);
  job.staged.assign(source, source + std::min(span, copy->from.room));
  copy->from.address = address_of(job.staged.data());
}

bool is_part_of(Awaited awaited, const Job& job) {
  if (const auto* event = std::get_if<const Event*>(&awaited)) {
    return std::holds_alternative<EventRecord>(job.work) && job.milestone == (*event)->milestone;
  }
  if (job.stream->device != device_of(awaited)) return false;
  const auto* stream = std::get_if<Stream*>(&awaited);
  return stream == nullptr || job.stream.get() == *stream ||
         ((*stream)->kind == Stream::Kind::legacy && job.stream->is_blocking());
}

}  // namespace

void Backlog::Blockage::add(const Stream& stream) {
  streams_.insert(&stream);
  devices_.insert(stream.device);
  if (stream.kind == Stream::Kind::before_all) closed_devices_.insert(stream.device);
  if (stream.kind == Stream::Kind::legacy) legacy_devices_.insert(stream.device);
  if (stream.is_blocking()) blocking_devices_.insert(stream.device);
}

bool Backlog::Blockage::holds_up(const Job& job) const {
  if (streams_.empty()) return false;
  const Stream& stream = *job.stream;
  if (std::holds_alternative<EventWait>(job.work) && job.milestone && !job.milestone->reached) return true;
  if ((stream.kind == Stream::Kind::after_all ? devices_ : closed_devices_).contains(stream.device)) return true;
  if (stream.kind == Stream::Kind::legacy && blocking_devices_.contains(stream.device)) return true;
  return streams_.contains(&stream) || (stream.is_blocking() && legacy_devices_.contains(stream.device));
}

void Backlog::note_activity() {
  ++activity_;
  last_activity_ = Clock::now();
  fruitless_queries_ = 0;
}

void Backlog::hold(Call& call, Job job) {
  stage_pageable_source(job);
  const Stream* urgent = HeldWork::is_urgent(job) ? job.stream.get() : nullptr;
  held_.add(std::move(job));
  start_serving();
  // A kernel that is parked may be waiting for any of it.
  if (held_.is_full() || !empty()) return release_held(call);
  if (urgent != nullptr) release(call, [&](const Job& held) { return held.stream.get() == urgent; });
}

void Backlog::release(Call& call, const HeldWork::Choice& is_chosen) {
  if (held_.empty()) return;
  for (Job& job : held_.take(is_chosen)) keep(std::move(job));
  advance(call);
  if (!empty()) release_held(call);
}

void Backlog::release_held(Call& call) {
  release(call, [](const Job&) { return true; });
}

void Backlog::release_for(Call& call, Awaited awaited) {
  if (held_.empty()) return;
  const bool takes_all = call.runtime().options.streams == findings::StreamOrder::reversed;
  release(call, [&](const Job& job) { return takes_all || is_part_of(awaited, job); });
}

void Backlog::submit(Call& call, Job job) {
  if (call.runtime().options.streams != findings::StreamOrder::eager) return hold(call, std::move(job));
  const int device = job.stream->device;
  bool is_done = false;
  for (std::vector<Job> pending;; pending.pop_back()) {  // The last is the next.
    is_done = !blockage_.holds_up(job) && run(call, job, engine::Patience::wait_for_others);
    std::ranges::move(std::exchange(job.sequel, {}) | std::views::reverse, std::back_inserter(pending));
    if (!is_done) keep(std::move(job));
    if (pending.empty()) break;
    job = std::move(pending.back());
  }
  if (!is_done || empty()) return;
  note_activity();
  if (Clock::now() >= next_attempt_ || call.device_at(device).fault) advance(call);
}

void Backlog::keep_sequel(std::list<Entry>::iterator entry) {
  const auto later = std::next(entry);
  for (Job& job : std::exchange(entry->job.sequel, {})) entries_.insert(later, {std::move(job), entry->serial});
}

void Backlog::keep(Job job) {
  stage_pageable_source(job);
  blockage_.add(*job.stream);
  const uint64_t polled_state = job.kernel ? job.kernel->execution->polled_state() : 0;
  entries_.push_back({.job = std::move(job), .serial = ++last_serial_, .polled_state = polled_state});
  note_activity();
  start_serving();
}

void Backlog::start_serving() {
  if (!std::exchange(is_served_, true)) engine::start_thread([this] { serve(); });
}

bool Backlog::attempt(Call& call, Entry& entry) {
  Job& job = entry.job;
  if (job.kernel && job.kernel->execution->polled_state() != entry.polled_state) note_activity();
  entry.is_running = true;
  const bool is_done = run(call, job, engine::Patience::wait_for_others);
  entry.is_running = false;
  if (!is_done) entry.polled_state = job.kernel->execution->polled_state();
  return is_done;
}

/// Says whether any job was finished.
bool Backlog::advance_once(Call& call) {
  Blockage blockage;
  bool finished_any = false;
  for (auto entry = entries_.begin(); entry != entries_.end();) {
    const bool is_done = !entry->is_running && !blockage.holds_up(entry->job) && attempt(call, *entry);
    keep_sequel(entry);
    if (!is_done) {
      blockage.add(*entry++->job.stream);
      continue;
    }
    entry = entries_.erase(entry);
    finished_any = true;
  }
  return finished_any;
}

void Backlog::advance(Call& call) {
  const Clock::time_point start = Clock::now();
  bool finished_any = false;
  while (advance_once(call)) finished_any = true;
  const Clock::time_point now = Clock::now();
  next_attempt_ = now + std::clamp<Clock::duration>((now - last_activity_) / 4, kShortestPause, kLongestPause);
  if (finished_any) {
    note_finished(call);
    return;
  }
  next_attempt_ = std::max(next_attempt_, now + std::min<Clock::duration>(now - start, 1s));
}

void Backlog::note_finished(Call& call) {
  note_activity();
  blockage_ = {};
  for (const Entry& entry : entries_) blockage_.add(*entry.job.stream);
  if (empty()) call.runtime().schedule->release_postponed(call);
  ++finished_;
  finished_.notify_all();
}

/// Tells the oldest parked kernel, on that device if it has one, that no help will come.
bool Backlog::end_a_kernel(Call& call, int device) {
  const auto is_parked = [](const Entry& entry) { return entry.job.kernel != nullptr; };
  auto entry = std::ranges::find_if(
      entries_, [&](const Entry& each) { return is_parked(each) && each.job.stream->device == device; });
  if (entry == entries_.end()) entry = std::ranges::find_if(entries_, is_parked);
  if (entry == entries_.end()) return false;
  const Stream& stream = *entry->job.stream;
  const bool holds_up_work = std::any_of(std::next(entry), entries_.end(), [](const Entry& later) {
    return std::holds_alternative<KernelLaunch>(later.job.work) && !later.job.kernel;
  });
  run(call, entry->job, engine::Patience::none);
  keep_sequel(entry);
  if (holds_up_work && call.device_at(stream.device).fault) {
    call.runtime().channel.note(
        "other kernels were queued behind the one that never ends. If one of them was to release it, launch the two in "
        "different non-blocking streams");
  }
  entries_.erase(entry);
  note_finished(call);
  advance(call);
  return true;
}

bool Backlog::has_work_for(Awaited awaited, uint64_t last_serial) const {
  return std::ranges::any_of(
      entries_, [&](const Entry& entry) { return entry.serial <= last_serial && is_part_of(awaited, entry.job); });
}

void Backlog::wait(Call& call, Awaited awaited) {
  release_for(call, awaited);
  const uint64_t last_serial = last_serial_;
  if (!has_work_for(awaited, last_serial)) return;
  advance(call);
  waiting_since_ = Clock::now();
  const auto registration = awaited_devices_.insert(device_of(awaited));
  while (has_work_for(awaited, last_serial))
    call.run_unlocked([this, seen = finished_.load()] { finished_.wait(seen); });
  awaited_devices_.erase(registration);
}

bool Backlog::is_done(Call& call, Awaited awaited) {
  release_for(call, awaited);
  if (!has_work_for(awaited, last_serial_)) return true;
  if (Clock::now() >= next_attempt_) advance(call);
  if (++fruitless_queries_ > kManyQueries && Clock::now() - last_activity_ > kQuietWhenAsking) wait(call, awaited);
  return !has_work_for(awaited, last_serial_);
}

void Backlog::finish(Call& call) {
  release_held(call);
  while (!empty()) {
    const uint64_t before = activity_;
    advance(call);
    advance(call);
    if (activity_ == before && !end_a_kernel(call, 0)) return;
  }
}

void Backlog::serve() {
  Call call("", DefaultStream::legacy);
  Clock::time_point last_lively = Clock::now();
  while (!empty() || !held_.empty()) {
    // The threads are looked at first, since one may set a flag and then block.
    call.run_unlocked([&, until = next_attempt_, is_awaited = !awaited_devices_.empty()] {
      std::this_thread::sleep_until(std::max(until, Clock::now() + kShortestPause));
      if (!is_awaited || any_thread_can_act()) last_lively = Clock::now();
    });
    const Clock::time_point looked = Clock::now();
    if (held_.has_waited_too_long()) release_held(call);
    advance(call);
    if (empty() || awaited_devices_.empty()) continue;
    const Clock::duration quiet = looked - std::max(last_activity_, waiting_since_);
    if (std::min(quiet, looked - last_lively) > kQuietWhenBlocked || quiet > kQuietWhenLively) {
      end_a_kernel(call, *awaited_devices_.begin());
    }
  }
  is_served_ = false;
}

}  // namespace warpsan::runtime
