#include "runtime/observe/effects.h"

#include <stdio_ext.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <map>

#include "engine/access/effects.h"
#include "engine/kernel.h"
#include "findings/transport/feed.h"
#include "runtime/memory/pointers.h"
#include "runtime/observe/digest.h"

namespace warpsan::runtime {
namespace {

using findings::Effect;
using streams::Range;

/// What one piece of work has written to one allocation.
struct Written {
  const memory::Allocation* allocation = nullptr;
  std::vector<Range> ranges;
  const engine::TracedLine* line = nullptr;

  void add(const memory::Allocation& to, streams::Footprint& footprint) {
    allocation = &to;
    footprint.for_each_segment([&](uint64_t segment, const streams::SegmentBytes& bytes) {
      for (Range rest = bytes.hull(); !rest.empty();) {
        const Range run = bytes.first_overlap(streams::SegmentBytes(rest));
        if (run.empty()) break;
        ranges.push_back(streams::addresses_of(run, segment));
        rest.begin = run.end;
      }
    });
  }
};

Effect effect_of(const Job& job, Effect::Kind kind) {
  return {.kind = kind,
          .call = job.caller.origin(),
          .stream = job.stream->handle,
          .is_in_graph = job.graph != nullptr,
          .printed_before = std::max<off_t>(lseek(STDOUT_FILENO, 0, SEEK_CUR), 0) + __fpending(stdout)};
}

}  // namespace

void send_effects(Call& call, const Job& job, const engine::LaunchResult& result) {
  const auto& launch = std::get<KernelLaunch>(job.work);
  const engine::Kernel& kernel = *launch.function->kernel;
  Effect effect = effect_of(job, Effect::Kind::print);
  effect.launch = {kernel.info.name,   launch.grid,     launch.block, launch.dynamic_shared_bytes,
                   job.stream->device, job.caller.stack};
  effect.reads_clock = result.read_clock;
  describe_atomics(effect, kernel);

  // Every launch sends this one, so that the launcher can count them.
  Effect printed = effect;
  printed.starts_launch = true;
  printed.bytes = result.output.size();
  printed.digest = printed.plain_digest = std::hash<std::string>{}(result.output);
  findings::send(std::move(printed));
  if (result.trap != engine::Trap::none) return;

  std::map<uint64_t, Written> by_id;
  for (auto& [key, trace] : job.kernel->execution->traces()) {
    if (!writes(trace.line->use) || !trace.allocation->live) continue;
    Written& written = by_id[trace.allocation->object.id];
    written.add(*trace.allocation, trace.bytes);
    written.line = trace.line;
  }
  effect.kind = Effect::Kind::store;
  for (auto& [id, written] : by_id) {
    describe_store(effect, kernel, *written.line);
    send_effect(call.runtime(), effect, *written.allocation, std::move(written.ranges));
  }
}

void send_effects(Call& call, const Job& job, LibraryAccesses& used) {
  for (auto& [key, bytes] : used.by_allocation_id) {
    if (!writes(key.second) || !bytes.allocation->live) continue;
    Written written;
    written.add(*bytes.allocation, bytes.footprint);
    send_effect(call.runtime(), effect_of(job, Effect::Kind::store), *bytes.allocation, std::move(written.ranges));
  }
}

void send_effects(Call& call, const Job& job, const Copy& copy) {
  const Region& from = copy.from;
  const bool reaches_host = !copy.to.allocation || is_host_memory(copy.to.allocation->object.kind);
  if (!from.allocation || !reaches_host || copy.extent.empty()) return;
  std::vector<Range> rows;
  for (uint64_t row = 0; row < copy.extent.height * copy.extent.depth; ++row) {
    const uint64_t start =
        from.address + row / copy.extent.height * from.slice_pitch + row % copy.extent.height * from.pitch;
    rows.push_back({start, start + copy.extent.width});
  }
  send_effect(call.runtime(), effect_of(job, Effect::Kind::copy_to_host), *from.allocation, std::move(rows));
}

}  // namespace warpsan::runtime
