#include "engine/run/grid.h"

#include <xmmintrin.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/kernel.h"
#include "engine/race_check/launch_races.h"
#include "engine/run/cluster.h"
#include "engine/run/order.h"

namespace warpsan::engine {
namespace {

using namespace std::chrono_literals;

constexpr auto kFirstPatience = 20ms;
// A shorter launch is over before a second thread would have paid for its start.
constexpr auto kWorthSharing = 20us;
// About what each helper adds to the leader's work, at the start and the end.
constexpr auto kCostOfHelper = 1us;
constexpr uint64_t kClockTick = 1000;

unsigned workers_for(const Launch& launch) {
  // Who wins a lock decides which races show, and workers that fight over one are many times slower than one alone.
  if (launch.kernel->race_plan.kernel().may_lock) return 1;
  return std::min<uint64_t>(thread_count(launch.workers), launch.grid.volume() / launch.blocks_together());
}

/// The number that makes `work / workers + workers * kCostOfHelper` least.
uint64_t workers_worth(Seconds work) {
  return work < kWorthSharing ? 1 : std::llround(std::sqrt(work / kCostOfHelper));
}

/// PTX rounds to nearest and keeps denormals, whatever the program has set.
class DefaultFloatingPoint {
 public:
  DefaultFloatingPoint() { _mm_setcsr(_MM_MASK_MASK); }
  ~DefaultFloatingPoint() { _mm_setcsr(saved_); }
  DefaultFloatingPoint(const DefaultFloatingPoint&) = delete;
  DefaultFloatingPoint& operator=(const DefaultFloatingPoint&) = delete;

 private:
  unsigned saved_ = _mm_getcsr();
};

}  // namespace

Worker::Worker(Grid& of_grid, unsigned worker_number) : grid(of_grid), number(worker_number) {}

Worker::~Worker() {
  for (auto& block : prepared_) grid.launch.kernel->give_back(std::move(block));
}

Seconds Worker::time_per_block() const {
  if (ended_blocks == ended_before_run_) return grid.launch.kernel->time_per_block;
  return Seconds(Grid::Clock::now() - run_since_) / static_cast<double>(ended_blocks - ended_before_run_);
}

uint64_t Worker::blocks_to_come() const { return claimed_.size() + grid.queue_.unclaimed(); }

void Worker::claim_blocks() {
  BlockQueue& queue = grid.queue_;
  const uint64_t left = queue.unclaimed();
  uint64_t wanted = left;
  if (left > 1 && grid.most_workers_ > 1) {
    const Seconds pace = time_per_block();
    if (leads() && is_running_) grid.call_helpers(workers_worth(pace * left));
    // A worker that is alone looks at the clock less and less often.
    wanted = leads() && !grid.helpers_ ? ended_blocks + 1 : queue.fair_share(pace);
  }
  claimed_ = queue.claim(wanted, std::exchange(ended_unreported_, 0));
}

bool Worker::start_block() {
  if (claimed_.empty()) claim_blocks();
  if (claimed_.first >= grid.trapped_block()) claimed_ = {};
  if (claimed_.empty()) return false;
  if (grid.starts_plainly_) [[likely]] {
    start_claimed_block();
    return true;
  }
  if (!grid.launch.kernel->code.uses_cluster) {
    start_block_or_adopt_it();
    return true;
  }
  Cluster& cluster = *clusters_.emplace_back(std::make_unique<Cluster>());
  for (uint64_t rank = 0; rank < grid.launch.blocks_together(); ++rank) cluster.add(start_block_or_adopt_it());
  cluster.connect();
  return true;
}

Block& Worker::start_claimed_block() {
  if (prepared_.empty()) {
    prepared_.push_back(grid.launch.kernel->take_block());
    prepared_.back()->prepare(*this);
  }
  running_.push_back(std::move(prepared_.back()));
  prepared_.pop_back();
  if (leads() && grid.launch.progress != nullptr)
    grid.launch.progress->store(claimed_.first, std::memory_order_relaxed);
  running_.back()->start(claimed_.first++);
  return *running_.back();
}

Block& Worker::start_block_or_adopt_it() {
  Inspector* inspector = grid.launch.inspector;
  std::unique_ptr<Block> block = inspector != nullptr ? inspector->start_block(*this, claimed_.first) : nullptr;
  if (!block) return start_claimed_block();
  ++claimed_.first;
  return *running_.emplace_back(std::move(block));
}

void Worker::end_block(std::unique_ptr<Block> block) {
  if (!block->output.empty()) output[block->index] = std::exchange(block->output, {});
  ++ended_unreported_;
  ++ended_blocks;
  Cluster* cluster = block->cluster;
  if (cluster == nullptr) [[likely]]
    return recycle(std::move(block));
  std::vector<std::unique_ptr<Block>> all = cluster->retire(std::move(block));
  if (all.empty()) return;
  for (auto& member : all) recycle(std::move(member));
  std::erase_if(clusters_, [&](const auto& each) { return each.get() == cluster; });
}

void Worker::recycle(std::unique_ptr<Block> block) {
  grid.races->end_block(*block->races, number);
  if (block->is_inspected) [[unlikely]]
    return grid.launch.inspector->end_block(std::move(block));
  if (block->live_warps() == 0 && !block->has_trapped()) prepared_.push_back(std::move(block));
}

Block::Status Worker::run_round() {
  bool any_ended = false;
  bool any_polls = false;
  for (auto& block : running_) {
    const Block::Status status = block->index > grid.trapped_block() ? Block::Status::ended : block->run_slice();
    any_polls |= status == Block::Status::polling;
    if (status != Block::Status::ended) continue;
    end_block(std::move(block));
    any_ended = true;
  }
  std::erase(running_, nullptr);
  if (any_ended) return Block::Status::ended;
  return any_polls ? Block::Status::polling : Block::Status::busy;
}

void Worker::run() {
  const DefaultFloatingPoint floating_point;
  is_running_ = true;
  ended_before_run_ = ended_blocks;
  if (grid.most_workers_ > 1) run_since_ = Grid::Clock::now();
  stalled_for = {};
  bool is_lively = true;
  const auto set_lively = [&](bool lively) {
    if (std::exchange(is_lively, lively) != lively) grid.lively_workers_ += lively ? 1 : -1;
  };
  while (!grid.paused_.load(std::memory_order_relaxed) && (!running_.empty() || start_block())) {
    const Block::Status status = run_round();
    if (grid.stop_requested()) grid.paused_ = true;
    if (status == Block::Status::ended) {
      stalled_for = {};
      set_lively(true);
      continue;
    }
    if (leads() && grid.queue_.unclaimed() != 0) grid.call_helpers(grid.most_workers_);
    // Half as many again each round, so that filling the device takes few rounds.
    const bool may_wait_for_block = status == Block::Status::polling && grid.queue_.counts_residents();
    for (size_t more = may_wait_for_block ? running_.size() / 2 + 1 : 0; more > 0 && start_block();) --more;
    set_lively(stalled_for < grid.patience);
    if (grid.lively_workers_ == 0) grid.paused_ = true;
  }
  grid.queue_.vacate(std::exchange(ended_unreported_, 0));
  set_lively(false);
  is_running_ = false;
}

Grid::Grid(const Launch& to_run, DeviceState& on_device, std::pmr::memory_resource* memory)
    : launch(to_run),
      device(on_device),
      warp_order(turn_order(launch.seed)),
      parameters(launch.parameters.size() + sizeof(uint64_t), memory),
      workers(memory),
      patience(kFirstPatience),
      most_workers_(workers_for(launch)),
      starts_plainly_(!launch.kernel->code.uses_cluster && launch.inspector == nullptr),
      by_number_(memory),
      queue_(launch, most_workers_) {
  std::ranges::copy(launch.parameters, parameters.begin());
  races = LaunchRaces::start(launch, most_workers_);
  workers.emplace_back(*this, 0);
}

uint64_t Grid::confine(uint64_t end, bool alone) {
  most_workers_ = alone ? 1 : workers_for(launch);
  return queue_.end_at(end);
}

void Grid::call_helpers(uint64_t wanted) {
  const unsigned count = std::min<uint64_t>(wanted, most_workers_) - 1;
  const unsigned called = helpers_ ? helpers_->count() : 0;
  if (count <= called) return;
  by_number_.resize(most_workers_);
  for (unsigned number = workers.size(); number <= count; ++number)
    by_number_[number] = &workers.emplace_back(*this, number);
  lively_workers_ += static_cast<int>(count - called);
  if (!helpers_) helpers_.emplace([this](unsigned number) { by_number_[number]->run(); });
  helpers_->call(count);
}

void Grid::run() {
  paused_.store(false, std::memory_order_relaxed);
  lively_workers_.store(1, std::memory_order_relaxed);
  Kernel& kernel = *launch.kernel;
  const uint64_t blocks = launch.grid.volume();
  const bool resumes = queue_.unclaimed() != blocks;
  call_helpers(resumes ? workers.size() : workers_worth(kernel.time_per_block * blocks));
  Worker& leader = workers.front();
  leader.run();
  const Seconds pace = most_workers_ > 1 ? leader.time_per_block() : kernel.time_per_block;
  if (helpers_ && !resumes && queue_.unclaimed() == 0) helpers_->excuse_latecomers();
  helpers_.reset();
  kernel.time_per_block = pace;
}

uint64_t Grid::unstarted_blocks() const {
  uint64_t blocks = queue_.unclaimed();
  for (const Worker& worker : workers) blocks += worker.claimed_.size();
  return blocks;
}

bool Grid::has_ended() const {
  return std::ranges::none_of(workers, &Worker::has_work) && (queue_.unclaimed() == 0 || trapped_block() != kNoBlock);
}

/// A device holds the lowest blocks that have not ended.
bool Grid::has_room_for(uint64_t block) const {
  uint64_t lower = 0;
  for (const Worker& worker : workers) {
    lower += std::ranges::lower_bound(worker.running_, block, {}, &Block::index) - worker.running_.begin();
  }
  return lower < std::max<uint64_t>(launch.resident_blocks, 1);
}

bool Grid::fill_device() {
  for (bool started = false;; started = true) {
    const auto next_block = [&](const Worker& worker) {
      return worker.claimed_.empty() ? launch.grid.volume() - queue_.unclaimed() : worker.claimed_.first;
    };
    Worker& next = *std::ranges::min_element(workers, {}, next_block);
    if (!has_room_for(next_block(next)) || !next.start_block()) return started;
  }
}

void Grid::trap(uint64_t block, Trap reason) {
  const std::scoped_lock lock(trap_mutex_);
  if (block >= trapped_block_) return;
  trapped_block_ = block;
  trap_reason_ = reason;
}

uint64_t Grid::read_clock() {
  clock_was_read.store(true, std::memory_order_relaxed);
  advance_clock(kClockTick);
  return device.clock.load(std::memory_order_relaxed);
}

void Grid::advance_clock(uint64_t nanoseconds) {
  if (watch == nullptr) device.clock.fetch_add(nanoseconds, std::memory_order_relaxed);
}

}  // namespace warpsan::engine
