#include "engine/run/block.h"

#include <algorithm>
#include <utility>

#include "compile/address_layout.h"
#include "engine/compiled/compiled_kernel.h"
#include "engine/compiled/promotion.h"
#include "engine/compiled/services.h"
#include "engine/kernel.h"
#include "engine/race_check/launch_races.h"
#include "engine/run/grid.h"
#include "engine/run/order.h"
#include "support/align.h"

namespace warpsan::engine {
namespace {

// About a millisecond of a tight loop. While a block is watched, turns are short so that every warp gets many.
constexpr int32_t kBranchBudget = 1 << 16;
constexpr int32_t kWatchedBranchBudget = 32;
// Warps of a block that wait for each other need a few rounds before another block is worth starting.
constexpr int kIdleRounds = 4;

constexpr uint32_t low_bits(uint32_t count) { return count >= 32 ? ~0U : (1U << count) - 1; }

uint32_t stack_bytes_needed(const compile::Code& code, uint64_t limit) {
  uint64_t bytes =
      code.frame_bytes + (code.has_dynamic_stack ? align_up(limit, compile::LocalAddress::kFrameAlignment) : 0);
  for (const auto& [address, callee] : code.callees) bytes += callee.frame_bytes;
  if (!code.callees.empty()) bytes += std::max<uint64_t>(limit, compile::LocalAddress::kFrameAlignment);
  return std::min<uint64_t>(bytes, compile::LocalAddress::kMaxStackBytes);
}

}  // namespace

Block::Block(Kernel& of_kernel)
    : kernel(of_kernel),
      regions(kernel.accesses.size()),
      entry_pc_(kernel.start_of(kernel.code.entry)),
      has_barriers_(kernel.code.uses_cluster ||
                    std::ranges::any_of(kernel.code.blocks, [](const compile::Block& block) {
                      return block.instructions.back().is<compile::Barrier>();
                    })) {
  const isa::Lanes lanes{.block_file_end = file_.reserve(kernel.code.block_file_bytes) + kernel.code.block_file_bytes};
  for (const compile::Register& reg : kernel.code.registers) {
    if (!reg.constant) continue;
    if (reg.width == compile::Width::wide) {
      std::fill_n(lanes.at<uint64_t>(reg.slot), kWarpSize, *reg.constant);
    } else {
      std::fill_n(lanes.at<uint32_t>(reg.slot), kWarpSize, *reg.constant);
    }
  }
}

const Launch& Block::launch() const { return worker->grid.launch; }

int32_t Block::branch_budget() const {
  // A launch that has been stuck is soon looked at again, and must not spin for longer than that.
  const bool is_impatient = worker->grid.patience < std::chrono::milliseconds(1);
  return watch != nullptr || is_impatient ? kWatchedBranchBudget : kBranchBudget;
}

void Block::note_yield(bool polls) {
  constexpr std::chrono::nanoseconds kPoll{500}, kBranch{15};
  (polls ? polled_ : ran_long_) = true;
  worker->stalled_for += polls ? kPoll : kBranch * branch_budget();
}

void Block::shape_warps(Dim3 size) {
  promotion_ = kernel.promotion_for(jit::Layout::of(size));
  compiled = nullptr;
  size_ = size;
  last_warp_lanes_ = low_bits((size.volume() - 1) % kWarpSize + 1);
  warps_.assign(divide_up(size.volume(), kWarpSize), {});
  thread_indices_.resize(warps_.size());
  for (uint32_t number = 0; number < warps_.size(); ++number) {
    Warp& warp = warps_[number];
    warp.index = number;
    warp.block = this;
    warp.has_departures = &barriers.has_departures;
    warp.kernel = &kernel;
    warp.regions = regions.data();
    warp.services = &kServices;
    warp.thread_indices = thread_indices_[number].components[0].data();
    warp.block_file_end = file_.data() + kernel.code.block_file_bytes;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      const Dim3 thread = size.position_of(number * kWarpSize + lane);
      auto& components = thread_indices_[number].components;
      std::tie(components[0][lane], components[1][lane], components[2][lane]) = std::tie(thread.x, thread.y, thread.z);
    }
  }
}

void Block::run_prologue(const std::vector<isa::Op>& prologue) {
  Warp& warp = warps_.front();
  warp.active = kAllLanes;
  warp.waiting = 0;
  prologue.front().handler(prologue.data(), warp);
  warp.active = 0;
}

void Block::hand_in_traces() {
  if (!has_traces_in_ports) return;
  for (jit::Port& port : ports_) hand_in_trace(port, *this);
}

void Block::close_ports() {
  hand_in_traces();
  has_traces_in_ports = false;
  for (jit::Port& port : ports_) port.close();
}

void Block::adopt_compiled_code() {
  compiled = promotion_->compiled();
  if (compiled == nullptr) return;
  ports_ = compiled->ports();
  for (Warp& warp : warps_) warp.ports = ports_.data();
}

/// The seed chooses the order of the warps.
void Block::order_turns() {
  const uint32_t turns = std::bit_ceil(warps_.size());
  turns_.clear();
  for (uint32_t turn = 0; turn < turns; ++turn) {
    const uint32_t number = (turn ^ worker->grid.warp_order) & (turns - 1);
    if (number < warps_.size()) turns_.push_back(&warps_[number]);
  }
}

void Block::prepare(Worker& for_worker) {
  worker = &for_worker;
  if (launch().block != size_) shape_warps(launch().block);
  order_turns();
  are_ready_to_restart_ = false;
  index = 0;
  position = {};
  std::ranges::fill(regions, &kNoRegion);
  close_ports();
  shared.lay_out(kernel.code.shared_arrays, launch().dynamic_shared_bytes, worker->grid.races->shared_triggers());
  stack_bytes_ = stack_bytes_needed(kernel.code, worker->grid.device.stack_limit);
  run_prologue(kernel.launch_prologue);
}

void Block::start(uint64_t block_index) {
  const bool is_next_in_row = block_index == index + 1 && position.x + 1 < launch().grid.x && launch().cluster.x == 0 &&
                              is_rising_order(launch().seed);
  position = is_next_in_row ? Dim3{position.x + 1, position.y, position.z} : launch().position_of(block_index);
  index = block_index;
  live_warps_ = unstarted_warps_ = low_bits(warps_.size());
  trapped_ = false;
  is_in_step = true;
  undefined_branches = 0;
  const Exposure least_traced = engine::least_traced(worker->grid.tracing, index, launch().grid.volume());
  if (std::exchange(least_traced_, least_traced) != least_traced) close_ports();
  shared.reset();
  barriers.reset();
  races = worker->grid.races->start_block(index, worker->number);
  run_prologue(kernel.block_prologue);
}

void Block::hand_to_inspector() {
  is_inspected = is_stepped = true;
  starting_budget_ = branch_budget();
  for (Warp& warp : warps_) start_warp(warp);
}

void Block::add_storage() {
  idle_storage_ = &storage_.emplace_back();
  idle_storage_->file.reserve(kernel.code.warp_file_bytes);
  idle_storage_->shadow.set_range(kernel.code.block_file_bytes, kernel.code.warp_file_bytes);
}

void Block::clear_stack(WarpStorage& storage) const {
  storage.stack.reserve(stack_bytes_);
  if (!kernel.code.callees.empty()) storage.calls.clear();
}

void Block::trap(Warp& warp, Trap reason) {
  warp.active = 0;
  if (!std::exchange(trapped_, true)) worker->grid.trap(index, reason);
}

/// Says whether any warp could run.
bool Block::run_round() {
  size_t turn = is_in_step && compiled != nullptr && watch == nullptr ? run_in_lockstep() : 0;
  bool ran = turn != 0;
  for (; turn < turns_.size() && !trapped_; ++turn) {
    Warp& warp = *turns_[turn];
    if (!has_lane(live_warps_, warp.index)) continue;
    if (has_lane(unstarted_warps_, warp.index)) start_warp(warp);
    if (!warp.can_run()) continue;
    is_in_step = false;
    warp.take_turn();
    ran = true;
  }
  return ran;
}

Block::Status Block::run_slice() {
  if (compiled == nullptr) adopt_compiled_code();
  if (compiled != nullptr || !promotion_->counts_time()) return run_rounds();
  const auto start = Grid::Clock::now();
  const Status status = run_rounds();
  // A slice that ends in a wait for other blocks may have worked first, but is no guide to those that are to come.
  promotion_->count(Grid::Clock::now() - start, status != Status::polling ? worker->blocks_to_come() : 0);
  return status;
}

Block::Status Block::run_rounds() {
  polled_ = ran_long_ = false;
  if (std::exchange(watch, worker->grid.watch) != worker->grid.watch) {
    is_stepped = is_inspected || watch != nullptr;
    for (Warp& warp : warps_) warp.budget = branch_budget();
  }
  starting_budget_ = branch_budget();
  for (int idle_rounds = 0; live_warps_ != 0 && !trapped_;) {
    if (!run_round()) barriers.give_up();
    if (ran_long_ || (polled_ && ++idle_rounds == kIdleRounds)) break;
  }
  hand_in_traces();
  if (live_warps_ == 0 || trapped_) return Status::ended;
  return polled_ ? Status::polling : Status::busy;
}

}  // namespace warpsan::engine
