#include "runtime/schedule/race_check.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "runtime/host/python_lines.h"
#include "runtime/library_accesses.h"
#include "runtime/memory/allocations.h"
#include "runtime/memory/pointers.h"
#include "support/align.h"

namespace warpsan::runtime {
namespace {

using findings::StreamInfo;
using streams::Footprint;
using streams::Order;
using streams::Pending;
using streams::Range;
using streams::StreamId;
using streams::Use;

// Programs often create each stream just before they fill it, so the first work in the first one expects rivals.
constexpr uint64_t kMostEarlyLaunches = 16;

/// Closes a stream's place in the order when the stream goes.
struct Lease {
  Lease(Order& of_order, StreamId opened) : order(of_order), id(opened) {}
  ~Lease() { order.close(id); }
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;

  Order& order;
  const StreamId id;
};

Range range_of(const memory::Allocation& allocation) {
  return {allocation.address, allocation.address + allocation.size()};
}

/// Registered memory shares its first and last pages with whatever the program keeps next to it.
Range own_pages(const memory::Allocation& allocation) {
  const Range bytes = range_of(allocation);
  if (allocation.object.kind == findings::ObjectKind::registered)
    return {divide_up(bytes.begin, kPage), bytes.end / kPage};
  return bytes.in_units(kPage);
}

StreamInfo::Kind kind_of(const Stream& stream) {
  if (stream.kind == Stream::Kind::legacy) return StreamInfo::Kind::legacy;
  if (stream.kind == Stream::Kind::per_thread) return StreamInfo::Kind::per_thread;
  if (stream.kind == Stream::Kind::graph_branch) return StreamInfo::Kind::graph_branch;
  if (stream.kind == Stream::Kind::in_kernel) return StreamInfo::Kind::in_kernel;
  return stream.is_blocking() ? StreamInfo::Kind::blocking : StreamInfo::Kind::non_blocking;
}

Order::Kind kind_in_order(const Stream& stream) {
  if (stream.kind == Stream::Kind::legacy) return Order::Kind::legacy;
  if (stream.kind == Stream::Kind::after_all) return Order::Kind::after_all;
  if (stream.kind == Stream::Kind::before_all) return Order::Kind::before_all;
  return stream.is_blocking() ? Order::Kind::blocking : Order::Kind::non_blocking;
}

Footprint footprint_of(const Region& region, const Extent& extent) {
  Footprint footprint;
  for (uint64_t slice = 0; slice < extent.depth && !extent.empty(); ++slice) {
    for (uint64_t row = 0; row < extent.height; ++row) {
      const uint64_t start = region.address + slice * region.slice_pitch + row * region.pitch;
      footprint.add({start, start + extent.width});
    }
  }
  return footprint;
}

bool signals_host(const engine::Trace& trace) {
  return trace.line->signals && is_host_memory(trace.allocation->object.kind);
}

/// Keeps the latest use of each stream: a wait for that one covers the others. Of one epoch, a write says the most.
void keep_latest(std::map<StreamId, Pending>& latest, const Pending& use) {
  Pending& known = latest.try_emplace(use.epoch.stream, use).first->second;
  if (std::pair(use.epoch.tick, writes(use.use)) > std::pair(known.epoch.tick, writes(known.use))) known = use;
  if (use.source == known.source && use.bytes.begin == known.bytes.end) known.bytes.end = use.bytes.end;
}

}  // namespace

void RaceCheck::Accesses::add(const streams::Touch& touch, const memory::Allocation& allocation) {
  touches.push_back(touch);
  allocations.push_back(&allocation);
}

void RaceCheck::Accesses::clear() {
  touches.clear();
  allocations.clear();
}

void RaceCheck::stream_created(const Stream& stream) {
  ++streams_created_;
  if (!stream.is_blocking()) ++non_blocking_streams_created_;
}

bool RaceCheck::expects_rivals(const Call& call, Stream& stream) {
  if (call.runtime().devices.size() > 1) return true;
  if (stream.kind == Stream::Kind::legacy) return non_blocking_streams_created_ > 0;
  return streams_created_ > 1 || ++early_launches_ <= kMostEarlyLaunches ||
         (!stream.is_blocking() && !order_.is_alone(id_of(stream)));
}

StreamId RaceCheck::id_of(Stream& stream) {
  if (stream.place_in_order) return *stream.place_in_order;
  const StreamId id = order_.open(stream.device, kind_in_order(stream));
  const auto lease = std::make_shared<Lease>(order_, id);
  stream.place_in_order = {lease, &lease->id};
  if (id >= streams_.size()) streams_.resize(id + 1);
  streams_[id] = {.info = {.kind = kind_of(stream), .device = stream.device}, .handle = stream.handle};
  if (stream.handle != 0 && stream.kind != Stream::Kind::per_thread) streams_[id].info.created = stream.created;
  return id;
}

streams::Source RaceCheck::source_for(const Job& job, SourceKey key, const engine::TracedLine* line) {
  key.stack = job.caller.stack;
  key.graph_launch = job.graph_launch.stack;
  const auto [known, is_new] = source_ids_.try_emplace(key, sources_.size());
  if (!is_new) return known->second;
  findings::StreamAccess access{.by = key.by, .writes = key.writes, .call = job.caller.origin()};
  if (job.graph_launch.stack != 0) access.graph_launch = job.graph_launch.origin();
  if (line != nullptr) {
    access.kernel = info(*std::get<KernelLaunch>(job.work).function->kernel).name;
    access.site = line->site;
    access.element_bytes = line->bytes;
    access.is_late = line->is_late;
  }
  sources_.push_back({std::move(access), key.signalling_thread});
  return known->second;
}

void RaceCheck::check(Call& call, const Job& job) {
  const StreamId stream = id_of(*job.stream);
  const streams::Epoch epoch = order_.submit(stream);
  if (const auto* copy = std::get_if<Copy>(&job.work)) {
    check_transfer(call, job, &copy->from, copy->to, copy->extent);
  } else if (const auto* fill = std::get_if<Fill>(&job.work)) {
    check_transfer(call, job, nullptr, fill->to, fill->extent);
  } else if (const auto* born = std::get_if<StreamAllocation>(&job.work)) {
    births_[born->allocation->object.id] = {Use::write, source_for(job, {.by = By::allocation, .writes = true}), epoch,
                                            range_of(*born->allocation)};
  } else if (const auto* free = std::get_if<StreamFree>(&job.work)) {
    check_stream_free(call, job, *free->allocation);
  } else if (const auto* record = std::get_if<EventRecord>(&job.work)) {
    note_record(job, *record->event);
  } else if (job.milestone) {
    order_.wait_for(stream, job.milestone->point);
  } else if (std::holds_alternative<HostFunction>(job.work)) {
    // It may tell other threads that the work before it is done, which cannot be seen.
    order_.host_waits_for_stream(stream);
  }
}

void RaceCheck::note_record(const Job& job, const Event& event) {
  const StreamId stream = id_of(*job.stream);
  job.milestone->point = order_.record(stream);
  if (event.handle == 0) return;
  streams_[stream].last_record = job.caller;
  streams_[stream].last_milestone = job.milestone;
}

void RaceCheck::check_transfer(Call& call, const Job& job, const Region* from, const Region& to, const Extent& extent) {
  std::array<Footprint, 2> footprints;
  accesses_.clear();
  for (const Region* region : {from, &to}) {
    if (region == nullptr || !region->allocation) continue;
    const bool writes = region == &to;
    Footprint& bytes = footprints.at(accesses_.touches.size()) = footprint_of(*region, extent);
    accesses_.add({source_for(job, {.by = from != nullptr ? By::copy : By::fill, .writes = writes}),
                   writes ? Use::write : Use::read, &bytes},
                  *region->allocation);
  }
  judge(call, job);
}

void RaceCheck::check_kernel(Call& call, const Job& job, Milestone* launched) {
  const StreamId stream = id_of(*job.stream);
  const engine::Traces& traces = job.kernel->execution->traces();
  const bool signals = std::ranges::any_of(traces, [](const auto& entry) { return signals_host(entry.second); });
  judge_traces(call, job, signals, false);
  exclusion.work_ended(stream);
  if (launched != nullptr) {
    launched->point = order_.record(stream);
    judge_traces(call, job, signals, true);
  }
  if (job.kernel->was_parked) order_.host_waits_for_stream(stream);
  if (signals) order_.record(stream);  // The host learns nothing of the work after it.
}

void RaceCheck::judge_traces(Call& call, const Job& job, bool signals, bool late) {
  const StreamId stream = id_of(*job.stream);
  accesses_.clear();
  for (auto& [key, trace] : job.kernel->execution->traces()) {
    const engine::TracedLine& line = *trace.line;
    if (line.is_late != late) continue;
    const streams::Source source = source_for(
        job, {.writes = writes(line.use), .line = line.id, .signalling_thread = signals ? job.thread : 0}, &line);
    // A kernel that had to wait for others takes turns with them in ways that are not followed: it may even have run
    // before work that was submitted after it.
    const bool polls = line.polls || job.kernel->was_parked;
    if (polls) accesses_.add({source, Use::poll, &trace.bytes}, *trace.allocation);
    if (job.kernel->was_parked || (polls && !writes(line.use))) continue;
    accesses_.add({source, signals_host(trace) ? Use::signal : line.use, &trace.bytes}, *trace.allocation);
  }
  order_.submit(stream);
  judge(call, job);
  if (job.kernel->execution->is_sampled()) note_sampled(order_.submit(stream));
}

void RaceCheck::check_library(Call& call, const Job& job, LibraryAccesses& used) {
  order_.submit(id_of(*job.stream));
  kernel_started(call, job);
  exclusion.work_ended(id_of(*job.stream));
  accesses_.clear();
  for (auto& [key, bytes] : used.by_allocation_id) {
    const Use use = key.second;
    accesses_.add({source_for(job, {.by = By::library, .writes = writes(use)}), use, &bytes.footprint},
                  *bytes.allocation);
  }
  judge(call, job);
}

void RaceCheck::note_sampled(streams::Epoch epoch) {
  for (size_t i = 0; i < accesses_.touches.size(); ++i) {
    const streams::Touch& touch = accesses_.touches[i];
    const memory::Allocation& allocation = *accesses_.allocations[i];
    if (touch.use == Use::poll || is_host_memory(allocation.object.kind)) continue;
    untraced_[{allocation.object.id, touch.use}] = {touch.use, touch.source, epoch, range_of(allocation)};
  }
}

auto RaceCheck::untraced_uses(const memory::Allocation& allocation) const {
  const uint64_t id = allocation.object.id;
  return std::ranges::subrange(untraced_.lower_bound({id, Use{}}), untraced_.lower_bound({id + 1, Use{}}));
}

void RaceCheck::judge(Call& call, const Job& job) {
  const StreamId stream = id_of(*job.stream);
  const auto& [touches, allocations] = accesses_;
  std::vector<streams::Race> races = history_.judge(stream, touches);
  std::ranges::stable_sort(races, std::greater{}, [](const streams::Race& race) {
    return std::pair(race.earlier.epoch.tick, writes(race.earlier.use));
  });
  for (const streams::Race& race : races) report_against_stream(call, race.earlier, touches[race.touch].source, stream);
  for (size_t i = 0; i < touches.size(); ++i) {
    check_birth(call, stream, touches[i].source, *allocations[i]);
    check_untraced(call, stream, touches[i], *allocations[i]);
  }
  if (job.is_awaited) return;
  history_.remember(order_.submit(stream), touches);
  for (size_t i = 0; i < touches.size(); ++i) watch(call, touches[i], *allocations[i]);
}

void RaceCheck::check_birth(Call& call, StreamId stream, streams::Source source, const memory::Allocation& allocation) {
  const auto birth = births_.find(allocation.object.id);
  if (birth != births_.end()) report_against_stream(call, birth->second, source, stream);
}

/// Such a race is not certain, so it names no bytes, and no wait is taken to be there.
void RaceCheck::check_untraced(Call& call, StreamId stream, const streams::Touch& touch,
                               const memory::Allocation& allocation) {
  for (auto [key, earlier] : untraced_uses(allocation)) {
    if (!can_race(earlier.use, touch.use) || order_.precedes(earlier.epoch, stream)) continue;
    earlier.bytes.end = earlier.bytes.begin;
    report(call, earlier, touch.source, stream);
  }
}

void RaceCheck::watch(const Call& call, const streams::Touch& touch, const memory::Allocation& allocation) {
  if (touch.use == Use::poll || !is_host_memory(allocation.object.kind)) return;
  const AllocationDetails* details = details_of(call.runtime(), allocation);
  const bool is_registered = allocation.object.kind == findings::ObjectKind::registered;
  if (is_registered && details != nullptr && (details->host_flags & cudaHostRegisterReadOnly) != 0) return;
  const Range pages = own_pages(allocation);
  touch.bytes->for_each_segment([&](uint64_t segment, const streams::SegmentBytes& bytes) {
    const streams::SegmentBytes own(streams::part_in({pages.begin * kPage, pages.end * kPage}, segment));
    guard.watch(segment, bytes.pages() & own.pages());
  });
  ++steps_left_;
}

std::map<StreamId, Pending> RaceCheck::latest_uses(const memory::Allocation& allocation) const {
  std::map<StreamId, Pending> latest;
  history_.for_each_pending(range_of(allocation), [&](const Pending& use) { keep_latest(latest, use); });
  for (const auto& [key, use] : untraced_uses(allocation)) {
    Pending& known = latest.try_emplace(use.epoch.stream, use).first->second;
    if (use.epoch.tick > known.epoch.tick) known = use;
  }
  return latest;
}

void RaceCheck::check_stream_free(Call& call, const Job& job, const memory::Allocation& allocation) {
  const StreamId stream = id_of(*job.stream);
  const streams::Source source = source_for(job, {.by = By::free, .writes = true});
  for (const auto& [other, use] : latest_uses(allocation)) report_against_stream(call, use, source, stream);
  check_birth(call, stream, source, allocation);
  forget(allocation);
}

void RaceCheck::check_free(Call& call, const memory::Allocation& allocation) {
  for (const auto& [stream, use] : latest_uses(allocation)) report_against_host(call, use, By::free, true);
}

void RaceCheck::host_accessed(Call& call, Range bytes, bool writes) {
  exclusion.host_accessed(call, bytes, writes);
  std::map<StreamId, Pending> latest;
  history_.for_each_pending(bytes, [&](const Pending& use) {
    // Another thread may have seen the signal while the kernel ran, before any page was guarded.
    const uint64_t launcher = sources_[use.source].signalling_thread;
    if (use.use == Use::signal || (launcher != 0 && launcher != this_thread().serial)) {
      order_.host_waits_for(order_.end_of(use.epoch));
    } else if (streams::writes(use.use) || (writes && use.use == Use::read)) {
      keep_latest(latest, use);
    }
  });
  const By by = this_thread().in_host_function ? By::host_function : By::host;
  for (const auto& [stream, use] : latest) report_against_host(call, use, by, writes);
}

findings::StreamRace RaceCheck::describe(const Call& call, const Pending& earlier) const {
  const auto allocation = call.runtime().memory.nearest(earlier.bytes.begin);
  findings::StreamRace race{.earlier = sources_[earlier.source].access,
                            .object = allocation->object,
                            .offset = earlier.bytes.begin - allocation->address,
                            .bytes = earlier.bytes.size()};
  const StreamFacts& stream = streams_[earlier.epoch.stream];
  race.earlier.stream = stream.info;
  if (stream.last_milestone && stream.last_milestone->point.covers(earlier.epoch))
    race.record = stream.last_record.origin();
  return race;
}

/// Does nothing if the stream comes after the earlier use.
void RaceCheck::report_against_stream(Call& call, const Pending& earlier, streams::Source later, StreamId stream) {
  if (order_.precedes(earlier.epoch, stream)) return;
  order_.wait_for(stream, order_.end_of(earlier.epoch));
  report(call, earlier, later, stream);
}

void RaceCheck::report(Call& call, const Pending& earlier, streams::Source later, StreamId stream) {
  findings::FindingId& id = reported_[{earlier.source, later, !earlier.bytes.empty()}];
  if (id != 0) {
    call.runtime().channel.count_repeat(id);
    return;
  }

  findings::StreamRace race = describe(call, earlier);
  race.later = sources_[later].access;
  race.later.stream = streams_[stream].info;
  const auto& milestone = streams_[earlier.epoch.stream].last_milestone;
  if (race.record && milestone->early_wait.stack != 0 && milestone->early_waiter == streams_[stream].handle) {
    race.early_wait = milestone->early_wait.origin();
  }
  id = call.runtime().channel.report({.evidence = std::move(race)});
}

void RaceCheck::report_against_host(Call& call, const Pending& earlier, By by, bool writes) {
  if (order_.is_complete(earlier.epoch)) return;
  findings::StreamRace race = describe(call, earlier);
  race.later = {
      .by = by, .writes = writes, .call = {std::string(call.name()), stack_of_access(call.runtime().channel)}};
  order_.host_waits_for(order_.end_of(earlier.epoch));
  const auto later = source_ids_.try_emplace({.stack = race.later.call.stack, .by = by}, sources_.size());
  if (later.second) sources_.push_back({race.later});
  findings::FindingId& id = reported_[{earlier.source, later.first->second, true}];
  if (id != 0) {
    call.runtime().channel.count_repeat(id);
    return;
  }
  id = call.runtime().channel.report({.evidence = std::move(race)});
}

void RaceCheck::host_waits_for(Awaited awaited) {
  if (const auto* device = std::get_if<const Device*>(&awaited)) {
    order_.host_waits_for_device((*device)->ordinal());
  } else if (const auto* stream = std::get_if<Stream*>(&awaited)) {
    order_.host_waits_for_stream(id_of(**stream));
  } else if (const auto& milestone = std::get<const Event*>(awaited)->milestone) {
    order_.host_waits_for(milestone->point);
  }
}

void RaceCheck::memory_registered(const memory::Allocation& allocation) {
  registered_begin_ = std::min(registered_begin_.load(), range_of(allocation).begin);
  registered_end_ = std::max(registered_end_.load(), range_of(allocation).end);
}

void RaceCheck::forget(const memory::Allocation& allocation) {
  exclusion.remove(allocation);
  unwritten_ends.remove(allocation);
  births_.erase(allocation.object.id);
  const auto untraced = untraced_uses(allocation);
  untraced_.erase(untraced.begin(), untraced.end());
  history_.forget(range_of(allocation));
  if (is_host_memory(allocation.object.kind)) guard.forget(own_pages(allocation));
}

void RaceCheck::settle() {
  if (!order_.advanced.empty()) {
    history_.drop_completed([this](uint64_t segment, streams::PageMask pages) { guard.reconsider(segment, pages); });
    if (early_launches_ != 0 && history_.empty()) early_launches_ = kMostEarlyLaunches;
  }
  exclusion.settle();
  guard.settle(history_);
}

}  // namespace warpsan::runtime
