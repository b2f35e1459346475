#include "debuggee/execution.h"

#include "debuggee/debugged_launch.h"
#include "findings/report_hook.h"
#include "support/environment.h"

namespace warpsan::debuggee {

void attach() {
  if (is_attached || variable(remote::kSocketVariable).empty()) return;
  is_attached = true;
  findings::after_report = [](const findings::Finding& finding) { stop_at_reported(Agent::instance(), finding); };
}

void Execution::start_debugged(const engine::Launch& launch, engine::DeviceState& device) {
  debugged_ = new DebuggedLaunch(Agent::instance(), launch, device);
  current_ = &debugged_->execution();
}

bool Execution::advance_debugged(engine::Patience patience) {
  const bool has_ended = debugged_->advance(patience);
  current_ = &debugged_->execution();
  return has_ended;
}

engine::LaunchResult Execution::finish_debugged() { return debugged_->finish(); }

void Execution::stop_at_findings() {
  if (debugged_ != nullptr) debugged_->stop_at_findings();
}

void Execution::end_debugged() { std::unique_ptr<DebuggedLaunch>(debugged_)->stop_at_findings(); }

void note_host_write(const std::shared_ptr<memory::Allocation>& allocation, HostWrite write) {
  Agent& agent = Agent::instance();
  for (DebuggedLaunch* launch : agent.unfinished) launch->forbid_repeats();
  const unsigned watch = agent.watches.touched_by(*allocation, write);
  const findings::Origin call = write.call;
  agent.past.add(allocation, std::move(write));
  if (watch == 0 || !agent.counts_as_hit(watch)) return;
  agent.serve({.reason = remote::Reason::watch,
               .host_stack = call.stack,
               .trigger = watch,
               .remarks = {"`" + call.call + "` has written it"}},
              nullptr);
}

/// Gaps between the rows of a matrix count as written.
void note_library_write(const std::shared_ptr<memory::Allocation>& allocation, streams::Footprint& bytes,
                        const findings::Origin& call) {
  uint64_t begin = UINT64_MAX, end = 0;
  bytes.for_each_segment([&](uint64_t segment, const streams::SegmentBytes& own) {
    for (const unsigned page : EachLane{own.pages()}) {
      const streams::Range range = streams::addresses_of(own.hull_in(page), segment);
      begin = std::min(begin, range.begin);
      end = std::max(end, range.end);
    }
  });
  if (begin < end) note_host_write(allocation, {call, begin - allocation->address, end - begin});
}

}  // namespace warpsan::debuggee
