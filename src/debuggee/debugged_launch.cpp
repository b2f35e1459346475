#include "debuggee/debugged_launch.h"

#include <algorithm>

#include "engine/run/grid.h"
#include "findings/transport/channel.h"

namespace warpsan::debuggee {
namespace {

/// Set from the end of a launch until its findings have all been reported.
constinit thread_local std::vector<findings::Finding>* collected = nullptr;

/// Runs it on, and from the beginning each time that the user asks for an earlier moment.
bool advance_with_rewinds(std::unique_ptr<Inspection>& inspection, engine::Patience patience) {
  while (true) {
    const bool has_ended = inspection->advance(patience);
    if (!inspection->is_rewound()) return has_ended;
    inspection = Inspection::start_again(std::move(inspection));
  }
}

/// Says whether it came to the finding. Memory is left as it was.
bool replay(Agent& agent, const Recipe& recipe, const Lead& lead, const findings::Finding& finding) {
  agent.watches.asleep_until = agent.plan().last_number;
  auto inspection = std::make_unique<Inspection>(agent, recipe, Inspection::Purpose{lead, finding, true});
  advance_with_rewinds(inspection, engine::Patience::none);
  inspection->undo();
  agent.watches.asleep_until = 0;
  return inspection->has_stopped();
}

void stop_at(Agent& agent, const findings::Finding& finding, uint64_t launch) {
  if (!agent.is_news(finding)) return;
  const Leads leads = leads_to(finding, launch, agent.past);
  bool is_shown = false;
  const bool was_replayed = agent.unfinished.empty() && !leads.leads.empty() &&
                            agent.past.before_launch(leads.launch, [&](const Recipe& recipe) {
                              is_shown = std::ranges::any_of(
                                  leads.leads, [&](const Lead& lead) { return replay(agent, recipe, lead, finding); });
                            });
  if (is_shown) return;
  remote::Stopped stopped{.reason = remote::Reason::finding,
                          .host_stack = findings::Channel::instance().capture_stack(),
                          .finding = finding};
  if (!leads.leads.empty()) {
    stopped.remarks.emplace_back(
        was_replayed ? "the launch has ended, and this did not happen when it was run again; try `--seed 1`"
                     : "the launch has ended, and cannot be run again; set a breakpoint on the line, and `run`");
  }
  agent.serve(std::move(stopped), nullptr);
}

}  // namespace

DebuggedLaunch::DebuggedLaunch(Agent& agent, const engine::Launch& launch, engine::DeviceState& device)
    : agent_(agent) {
  const findings::LaunchInfo info{launch.kernel->info.name,    launch.grid,    launch.block,
                                  launch.dynamic_shared_bytes, device.ordinal, launch.stack};
  const std::shared_ptr<Twin> twin = agent.twin_of(*launch.kernel);
  recipe_ = {std::make_shared<LaunchName>(LaunchName{++agent.past.launches, info, twin}),
             launch,
             {launch.parameters.begin(), launch.parameters.end()},
             &device,
             twin->can_be_repeated && agent.unfinished.empty()};
  for (DebuggedLaunch* other : agent.unfinished) other->forbid_repeats();
  inspection_ = std::make_unique<Inspection>(agent, recipe_, Inspection::Purpose{});
  agent.unfinished.push_back(this);
}

DebuggedLaunch::~DebuggedLaunch() { std::erase(agent_.unfinished, this); }

bool DebuggedLaunch::advance(engine::Patience patience) { return advance_with_rewinds(inspection_, patience); }

engine::LaunchResult DebuggedLaunch::finish() {
  engine::LaunchResult result = execution().finish();
  std::vector<std::shared_ptr<memory::Allocation>> used;
  for (const auto& [start, entry] : execution().grid().workers.front().regions.entries()) {
    if (entry.allocation->live) used.push_back(entry.allocation);
  }
  agent_.past.add(recipe_, inspection_->own_journal(), std::move(used));
  std::erase(agent_.unfinished, this);
  collected = &reported_;
  return result;
}

void DebuggedLaunch::stop_at_findings() {
  if (collected == &reported_) collected = nullptr;
  // A race is often the effect of another mistake.
  std::ranges::stable_partition(reported_, [](const findings::Finding& each) {
    return !std::holds_alternative<findings::DataRace>(each.evidence);
  });
  for (const findings::Finding& finding : std::exchange(reported_, {})) stop_at(agent_, finding, recipe_.name->number);
}

void stop_at_reported(Agent& agent, const findings::Finding& finding) {
  if (collected != nullptr) return collected->push_back(finding);
  stop_at(agent, finding, 0);
}

}  // namespace warpsan::debuggee
