#include "engine/race_check/block_races.h"

#include "engine/handlers.h"
#include "engine/kernel.h"
#include "engine/race_check/heap_addresses.h"
#include "engine/race_check/sites.h"
#include "engine/run/results.h"

namespace warpsan::engine {
namespace {

using compile::MbarrierBits;

/// Names one phase of an mbarrier.
uint64_t phase_key(uint64_t address, uint64_t phase) { return phase << 32 | address; }

uint64_t low_bytes(uint64_t value, unsigned bytes) { return bytes == 8 ? value : value % (uint64_t{1} << 8 * bytes); }

races::AsyncCopies::Queue number_of(compile::AsyncQueue queue) { return static_cast<unsigned>(queue); }

bool is_plain_and_shared(const AccessSite& site, const Part& part) {
  return part.region->allocation == nullptr && !site.race_site->is_strong() && !site.is_speculative &&
         !site.access.is_async;
}

races::Access with_values(races::Access store, const Part& part, const void* values, uint32_t value_stride) {
  store.values = static_cast<const std::byte*>(values);
  store.value_stride = value_stride;
  store.memory = part.region->data + part.offset;
  return store;
}

}  // namespace

void BlockRaces::end() {
  has_begun_ = false;
  block_.finish();
  for (const unsigned warp : EachLane{speculating_warps_}) drop_speculative_loads(warp, kAllLanes);
  barriers_.clear();
  mbarriers_.clear();
  home_ = this;
}

void BlockRaces::join_cluster(BlockRaces& home) {
  begin();
  home_ = &home;
  block_.join_cluster(home.block_);
}

[[gnu::always_inline]] inline races::Access BlockRaces::describe(const AccessSite& site, const Warp& warp,
                                                                 const Part& part) const {
  const Region& region = *part.region;
  const bool is_shared = region.allocation == nullptr;
  const uint64_t start = is_shared ? shared_starts_[region.array_in_cluster] : HeapAddress::of(*region.allocation);
  races::Access access{.site = site.race_site,
                       .warp = warp.index,
                       .lanes = part.lanes,
                       .object = is_shared ? races::Access::kShared : region.address,
                       .address = start + part.offset};
  access.follow(part.pattern);
  // An allocation's triggers hold the classes of access that the launch may make to it.
  const races::AccessClass own = site.race_site->access_class;
  access.may_conflict = (races::kConflictsAnywhere[own] & (region.race_triggers | races::class_bit(own))) != 0;
  return access;
}

bool BlockRaces::begin_load(const AccessSite& site, const Warp& warp, const Part& part) {
  if (is_plain_and_shared(site, part) && block_.try_logging(describe(site, warp, part))) return false;
  return begin_any_load(site, warp, part);
}

[[gnu::noinline]] bool BlockRaces::begin_any_load(const AccessSite& site, const Warp& warp, const Part& part) {
  begin();
  if (site.is_speculative) [[unlikely]] {
    put_off(describe(site, warp, part));
    return false;
  }
  if (site.access.is_async && part.region->allocation == nullptr) [[unlikely]] {
    block_.copy_async(describe(site, warp, part), number_of(site.access.queue));
    return false;
  }
  if (!site.race_site->is_strong()) [[likely]] {
    block_.plain(describe(site, warp, part));
    return false;
  }
  site_ = &site;
  access_ = describe(site, warp, part);
  if (site.access.is_mbarrier) wait_on_mbarriers(access_);
  return block_.begin_strong(access_);
}

void BlockRaces::put_off(const races::Access& load) {
  drop_speculative_loads(load.warp, load.lanes, load.site);
  SpeculativeLoad& kept = speculative_loads_[load.warp].emplace_back(SpeculativeLoad{load, load.lanes});
  std::copy_n(load.offsets, kWarpSize, kept.offsets.begin());
  speculating_warps_ |= lane_bit(load.warp);
}

void BlockRaces::drop_speculative_loads(unsigned warp, LaneMask lanes, const races::Site* site) {
  std::vector<SpeculativeLoad>& loads = speculative_loads_[warp];
  for (SpeculativeLoad& load : loads) {
    if (site != nullptr && load.access.site != site) continue;
    load.open &= ~lanes;
  }
  std::erase_if(loads, [](const SpeculativeLoad& load) { return load.open == 0; });
  if (loads.empty()) speculating_warps_ &= ~lane_bit(warp);
}

void BlockRaces::pass_gates(const Warp& warp, const compile::Instruction& instruction) {
  if (!has_lane(speculating_warps_, warp.index)) return;
  for (const Gate& gate : warp.kernel->race_plan.speculation().gates.at(&instruction)) {
    const auto* condition = warp.at<uint32_t>(warp.kernel->reg(gate.condition).slot);
    const LaneMask holds = races::lanes_where([&](unsigned lane) { return races::four_lanes(condition + lane); });
    for (SpeculativeLoad& load : speculative_loads_[warp.index]) {
      const LaneMask passing = load.open & warp.active & (gate.passes_if ? holds : ~holds);
      if (load.access.site->index != gate.access || passing == 0) continue;
      load.open &= ~passing;
      load.access.offsets = load.offsets.data();
      block_.plain(load.access.only(passing));
    }
  }
}

void pass_gate(const isa::Op* op, isa::Lanes& lanes) {
  const Warp& warp = Warp::of(lanes);
  const compile::Instruction& instruction = warp.kernel->instruction(op->immediate);
  warp.block->races->pass_gates(warp, instruction);
  instruction.as<compile::Compute>()->handler(op, lanes);
}

bool BlockRaces::begin_atomic(const AccessSite& site, const Warp& warp, const Part& part) {
  begin();
  site_ = &site;
  access_ = describe(site, warp, part);
  if (site.access.is_mbarrier) {
    memory_ = part.region->data + part.offset;
    block_.plain(access_);
    return true;
  }
  if (!block_.begin_strong(access_)) return false;
  // The result may take the place of an operand.
  const std::vector<compile::Reg>& sources = site.instruction->sources;
  swapping_in_zero_ = 0;
  for (const unsigned lane : EachLane{site.race_site->swaps() && site.access.elements == 1 ? part.lanes : 0}) {
    expected_[lane] = low_bytes(warp.bits(sources[compile::Access::kFirstValue], lane), site.race_site->bytes);
    if (low_bytes(warp.bits(sources.back(), lane), site.race_site->bytes) == 0) swapping_in_zero_ |= lane_bit(lane);
  }
  return true;
}

races::Swapped BlockRaces::swaps(const void* olds) const {
  const races::Site& site = *access_.site;
  if (!site.swaps() || olds == nullptr) return {};
  races::Swapped swapped{.to_zero = swapping_in_zero_};
  for (const unsigned lane : EachLane{access_.lanes}) {
    const uint64_t old =
        site.bytes == 8 ? static_cast<const uint64_t*>(olds)[lane] : static_cast<const uint32_t*>(olds)[lane];
    if (old == 0) swapped.from_zero |= lane_bit(lane);
    if (site.operation == races::Operation::compare_exchange && old != expected_[lane])
      swapped.failed |= lane_bit(lane);
  }
  return swapped;
}

void BlockRaces::end_access(const void* olds) {
  if (site_->access.is_mbarrier && olds != nullptr) {
    arrive_on_mbarriers(static_cast<const uint64_t*>(olds));
  } else {
    block_.end_strong(access_, swaps(olds));
  }
}

bool BlockRaces::store(const AccessSite& site, const Warp& warp, const Part& part, const void* values,
                       uint32_t value_stride) {
  if (is_plain_and_shared(site, part) &&
      block_.try_logging(with_values(describe(site, warp, part), part, values, value_stride))) {
    return false;
  }
  return any_store(site, warp, part, values, value_stride);
}

[[gnu::noinline]] bool BlockRaces::any_store(const AccessSite& site, const Warp& warp, const Part& part,
                                             const void* values, uint32_t value_stride) {
  begin();
  const races::Access access = with_values(describe(site, warp, part), part, values, value_stride);
  if (site.access.is_async && access.is_shared()) {
    block_.copy_async(access, number_of(site.access.queue));
  } else if (!site.race_site->is_strong()) {
    block_.plain(access);
  } else if (block_.begin_strong(access)) {
    block_.end_strong(access, {});
  }
  return !access.is_shared();
}

/// Whatever a wait returns, the phases that have completed precede it.
void BlockRaces::wait_on_mbarriers(const races::Access& access) {
  races::for_each_location(access, access.lanes, [&](LaneMask lanes) {
    const uint64_t address = access.address_of(first_lane(lanes));
    const Mbarrier& mbarrier = home_->mbarriers_[address];
    if (mbarrier.phases == 0) return;
    block_.async_copies().land(phase_key(address, mbarrier.phases - 1));
    block_.depart(mbarrier.completed, access.warp, lanes);
  });
}

void BlockRaces::arrive_on_mbarriers(const uint64_t* olds) {
  const unsigned warp = access_.warp;
  races::for_each_location(access_, access_.lanes, [&](LaneMask lanes) {
    const uint64_t address = access_.address_of(first_lane(lanes));
    Mbarrier& mbarrier = home_->mbarriers_[address];
    if (site_->access.is_async)
      block_.async_copies().pass_to(phase_key(address, mbarrier.phases), warp, lanes, number_of(site_->access.queue));
    if (site_->access.atomic == compile::AtomicOp::mbarrier_arrive) block_.arrive(mbarrier.arrived, warp, lanes);

    const auto now = load_as<uint64_t>(memory_ + (address - access_.address));
    uint64_t changes = 0;
    for (const unsigned lane : EachLane{lanes}) changes |= olds[lane] ^ now;
    if (changes >> MbarrierBits::kPhaseShift == 0) return;
    // Nobody can wait for the phase before any more.
    block_.async_copies().land(phase_key(address, mbarrier.phases - 1));
    mbarrier.completed = mbarrier.arrived;
    ++mbarrier.phases;
  });
}

void BlockRaces::fence(const Warp& warp, const compile::Instruction& instruction) {
  begin();
  block_.fence(warp.index, warp.active, describe_fence(instruction));
}

void BlockRaces::order_copies(const Warp& warp, const compile::AsyncCopyOrder& order) {
  begin();
  if (order.step == compile::AsyncCopyOrder::Step::commit) {
    block_.async_copies().commit(warp.index, warp.active, number_of(order.queue));
  } else if (order.step == compile::AsyncCopyOrder::Step::proxy_fence) {
    block_.fence_async_proxy();
  } else {
    block_.async_copies().wait(warp.index, warp.active, order.groups_left, number_of(order.queue));
  }
}

void BlockRaces::arrive(races::Meeting& meeting, const Warp& warp, LaneMask lanes) {
  block_.arrive(meeting, warp.index, lanes);
}

void BlockRaces::depart(const races::Meeting& meeting, const Warp& warp, LaneMask lanes) {
  block_.depart(meeting, warp.index, lanes);
}

races::Time BlockRaces::now(const Warp& warp) const { return block_.order().now(warp.index); }

bool BlockRaces::precedes_all(uint64_t block, unsigned warp, LaneMask lanes, races::Time time) const {
  for (const unsigned lane : EachLane{lanes}) {
    if (!block_.order().precedes_all({block, warp * kWarpSize + lane, time})) return false;
  }
  return true;
}

void BlockRaces::order_lanes(const Warp& warp, LaneMask met, LaneMask mask) {
  if (speculating_warps_ != 0) drop_speculative_loads(warp.index, met);
  block_.sync_warp(warp.index, met | (mask & ~warp.live));
}

void BlockRaces::arrive_without_waiting(unsigned barrier, const Warp& warp) {
  if (has_begun_) block_.arrive(barriers_[barrier], warp.index, kAllLanes);
}

void BlockRaces::order_warps(unsigned barrier, uint32_t waiting_warps, uint32_t live_warps) {
  for (const unsigned warp : EachLane{speculating_warps_ & waiting_warps}) drop_speculative_loads(warp, kAllLanes);
  if (waiting_warps == live_warps) {
    block_.barrier();
  } else {
    races::Meeting& meeting = barriers_[barrier];
    for (const unsigned warp : EachLane{waiting_warps}) block_.arrive(meeting, warp, kAllLanes);
    for (const unsigned warp : EachLane{waiting_warps}) block_.depart(meeting, warp, kAllLanes);
  }
  if (!barriers_.empty()) barriers_.erase(barrier);
}

}  // namespace warpsan::engine
