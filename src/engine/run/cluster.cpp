#include "engine/run/cluster.h"

#include <utility>

#include "engine/handlers.h"
#include "engine/kernel.h"
#include "engine/race_check/block_races.h"
#include "engine/run/grid.h"
#include "engine/sync/thread_groups.h"

namespace warpsan::engine {
namespace {

using Problem = findings::BadAccess::Problem;

/// Whether its target may learn of the access by looking at it, with no synchronisation that the race check sees.
bool speaks_for_itself(const AccessSite& site, const Kernel& kernel) {
  if (site.access.is_mbarrier) return site.access.atomic == compile::AtomicOp::mbarrier_expect;
  return site.race_site->is_strong() && kernel.race_plan.kernel().polls;
}

/// PTX ISA, "Shared State Space" and "mbarrier support with shared memory".
bool reaches_other_blocks(const AccessSite& site, const Kernel& kernel) {
  if (site.access.is_mbarrier && site.access.kind != findings::AccessKind::atomic) return false;
  return site.access.space != ptx::Space::shared ||
         kernel.code.sites[site.instruction->site].instruction->has("shared::cluster");
}

void report_second_arrival(const Warp& warp, uint32_t pc, LaneMask lanes) {
  constexpr auto kProblem = findings::BarrierDivergence::Problem::second_arrival;
  const auto describe = [&] {
    ThreadGroups groups;
    groups.add(warp, pc, lanes, findings::ThreadGroup::State::running);
    return findings::BarrierDivergence{kProblem, groups.take(), 0};
  };
  ++warp.block->worker->log.find_or_add({pc, static_cast<uint32_t>(kProblem)}, warp.block->index, false, describe)
        .count;
}

void arrive_at_barrier(const isa::Op* op, isa::Lanes& lanes) {
  const Warp& warp = Warp::of(lanes);
  if (const LaneMask again = warp.block->cluster->arrive(warp)) report_second_arrival(warp, op->immediate, again);
  run_next(op, lanes);
}

void test_barrier(const isa::Op* op, isa::Lanes& lanes) {
  const Warp& warp = Warp::of(lanes);
  const LaneMask passing = warp.block->cluster->test(warp);
  for (const unsigned lane : EachLane{warp.active})
    warp.at<uint32_t>(op->slots[0])[lane] = has_lane(passing, lane) ? ~0U : 0;
  run_next(op, lanes);
}

}  // namespace

void bind(isa::Op& op, const compile::ClusterBarrier& action) {
  op.handler = action.step == compile::ClusterBarrier::Step::arrive ? arrive_at_barrier : test_barrier;
}

void Cluster::add(Block& block) {
  block.cluster = this;
  block.rank = members_.size();
  members_.push_back({&block});
  block.races->join_cluster(*members_.front().block->races);
}

void Cluster::connect() {
  std::vector<SharedMemory*> all;
  all.reserve(members_.size());
  for (const Member& member : members_) all.push_back(&member.block->shared);
  SharedMemory::connect(all);
}

std::vector<std::unique_ptr<Block>> Cluster::retire(std::unique_ptr<Block> block) {
  if (block->live_warps() != 0 || block->has_trapped()) {
    for (const Member& member : members_) member.block->abandon();
  } else {
    block->races->meet_at_exit();
    for (const auto& [key, visit] : members_[block->rank].visits) {
      if (!block->races->precedes_all(visit.visitor->index, visit.warp, visit.lanes, visit.time))
        report(visit, Problem::block_exited);
    }
  }
  retired_.push_back(std::move(block));
  return retired_.size() == members_.size() ? std::move(retired_) : decltype(retired_){};
}

LaneMask Cluster::arrive(const Warp& warp) {
  WarpPhase& phase = members_[warp.block->rank].warps.at(warp.index);
  if ((phase.arrived & warp.active) != 0) complete_if_all_have_arrived();  // The others may have exited since.
  const LaneMask again = phase.arrived & warp.active;
  phase.arrived |= warp.active;
  phase.waiting |= warp.active;
  warp.block->races->arrive(arrived_, warp, warp.active);
  complete_if_all_have_arrived();
  return again;
}

void Cluster::complete_if_all_have_arrived() {
  for (size_t rank = members_.size(); rank-- > 0;) {
    const Member& member = members_[rank];
    for (const unsigned warp : EachLane{member.block->live_warps()}) {
      if ((member.block->live_lanes(warp) & ~member.warps.at(warp).arrived) != 0) return;
    }
  }
  completed_ = arrived_;
  for (Member& member : members_) {
    for (WarpPhase& phase : member.warps) phase.arrived = 0;
  }
}

LaneMask Cluster::test(const Warp& warp) {
  WarpPhase& phase = members_[warp.block->rank].warps.at(warp.index);
  if ((phase.arrived & warp.active) != 0) complete_if_all_have_arrived();
  const LaneMask passing = warp.active & phase.waiting & ~phase.arrived;
  if (passing == 0) return 0;
  phase.waiting &= ~passing;
  phase.has_passed = true;
  warp.block->races->depart(completed_, warp, passing);
  return passing;
}

void Cluster::visit(const Warp& warp, const AccessSite& site, const Part& part) {
  const Block& visitor = *warp.block;
  Member& host = members_[part.region->rank];
  if (host.block == &visitor) return;
  const uint64_t offset = part.offset + part.pattern.offsets[first_lane(part.lanes)];
  const Visit visit{&visitor, &site, part.region, warp.index, part.lanes, visitor.races->now(warp), offset};
  if (!reaches_other_blocks(site, visitor.kernel)) return report(visit, Problem::block_out_of_reach);
  if (host.block->live_warps() == 0) return report(visit, Problem::block_exited);
  const auto has_passed = [](const WarpPhase& phase) { return phase.has_passed; };
  if (std::ranges::none_of(members_[visitor.rank].warps, has_passed) && !visitor.kernel.race_plan.kernel().polls)
    report(visit, Problem::block_not_started);
  if (!speaks_for_itself(site, visitor.kernel)) host.visits[{visitor.rank, warp.index, site.pc}] = visit;
}

void Cluster::report(const Visit& visit, Problem problem) {
  const Block& block = *visit.visitor;
  const compile::Code& code = block.kernel.code;
  const auto describe = [&] {
    const findings::ThreadId thread{block.position,
                                    block.launch().block.position_of(visit.warp * kWarpSize + first_lane(visit.lanes))};
    const auto offset = static_cast<int64_t>(visit.offset);
    return findings::BadAccess{
        problem,
        describe_shared_array(code, visit.region->shared_array, visit.region->size),
        {{code.describe(visit.site->instruction->site), thread, visit.site->access.kind, visit.site->access.bytes(),
          visit.region->address + visit.offset, offset, offset, offset}}};
  };
  const FindingLog::Key key{visit.site->pc, static_cast<uint32_t>(problem)};
  block.worker->log.find_or_add(key, block.index, false, describe).sites.front().count += count_lanes(visit.lanes);
}

}  // namespace warpsan::engine
