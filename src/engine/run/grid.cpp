#include "engine/run/grid.h"

#include <xmmintrin.h>

#include <algorithm>
#include <utility>

#include "engine/kernel.h"
#include "engine/race_check/launch_races.h"

namespace warpsan::engine {
namespace {

using namespace std::chrono_literals;

constexpr auto kFirstPatience = 20ms;
// A shorter launch is over before a second thread would have paid for its start.
constexpr auto kWorthSharing = 25us;
// Neighbouring blocks share cache lines, so a worker takes several at a time.
constexpr uint64_t kLargestChunk = 64;
constexpr uint64_t kClockTick = 1000;

unsigned workers_for(const Launch& launch) {
  // Who wins a lock decides which races show, and workers that fight over one are many times slower than one alone.
  if (launch.kernel->race_plan.kernel().may_lock) return 1;
  return std::min<uint64_t>(launch.workers != 0 ? launch.workers : core_count(), launch.grid.volume());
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

bool Worker::start_block() {
  if (next_claimed_ == end_claimed_) {
    const auto [first, count] = grid.claim(std::exchange(ended_unreported_, 0));
    next_claimed_ = first;
    end_claimed_ = first + count;
  }
  if (next_claimed_ >= grid.trapped_block()) next_claimed_ = end_claimed_;
  if (next_claimed_ == end_claimed_) return false;
  if (prepared_.empty()) {
    prepared_.push_back(grid.launch.kernel->take_block());
    prepared_.back()->prepare(*this);
  }
  running_.push_back(std::move(prepared_.back()));
  prepared_.pop_back();
  running_.back()->start(next_claimed_++);
  return true;
}

void Worker::end_block(std::unique_ptr<Block> block) {
  if (!block->output.empty()) output[block->index] = std::exchange(block->output, {});
  ++ended_unreported_;
  ++ended_blocks;
  grid.races->end_block(*block->races, number);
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
  const bool leads = this == &grid.workers.front();
  stalled_for = {};
  bool is_lively = true;
  const auto set_lively = [&](bool lively) {
    if (std::exchange(is_lively, lively) != lively) grid.lively_workers_ += lively ? 1 : -1;
  };
  while (!grid.paused_.load(std::memory_order_relaxed) && (!running_.empty() || start_block())) {
    const Block::Status status = run_round();
    // Reading the clock costs as much as a small block, so the question is asked less and less often.
    const bool stalls = status != Block::Status::ended;
    if (leads && (stalls || std::has_single_bit(ended_blocks))) grid.call_helpers_if_worthwhile(stalls);
    if (grid.stop_requested()) grid.paused_ = true;
    if (status == Block::Status::ended) {
      stalled_for = {};
      set_lively(true);
      continue;
    }
    // Half as many again each round, so that filling the device takes few rounds.
    for (size_t more = status == Block::Status::polling ? running_.size() / 2 + 1 : 0; more > 0 && start_block();)
      --more;
    set_lively(stalled_for < grid.patience);
    if (grid.lively_workers_ == 0) grid.paused_ = true;
  }
  grid.vacancies_ += static_cast<int64_t>(std::exchange(ended_unreported_, 0));
  set_lively(false);
}

Grid::Grid(const Launch& to_run, DeviceState& on_device)
    : launch(to_run),
      device(on_device),
      warp_order(launch.seed == 0 ? 0 : launch.seed - 1),
      parameters(launch.parameters.begin(), launch.parameters.end()),
      patience(kFirstPatience),
      worker_count_(workers_for(launch)),
      vacancies_(static_cast<int64_t>(std::max<uint64_t>(launch.resident_blocks, 1))) {
  parameters.resize(parameters.size() + sizeof(uint64_t));
  const uint64_t share = std::min(launch.grid.volume() / 16, launch.resident_blocks / 4) / worker_count_;
  chunk_ = std::clamp<uint64_t>(share, 1, kLargestChunk);
  races = LaunchRaces::start(launch, worker_count_);
  workers.emplace_back(*this, 0);
}

std::pair<uint64_t, uint64_t> Grid::claim(uint64_t ended) {
  const uint64_t total = launch.grid.volume();
  int64_t vacant = vacancies_ += static_cast<int64_t>(ended);
  int64_t wanted = 0;
  do {
    wanted = next_block_ < total ? std::min(vacant, static_cast<int64_t>(chunk_)) : 0;
  } while (wanted > 0 && !vacancies_.compare_exchange_weak(vacant, vacant - wanted));
  if (wanted <= 0) return {0, 0};
  const uint64_t first = std::min(next_block_.fetch_add(wanted), total);
  return {first, std::min<uint64_t>(wanted, total - first)};
}

void Grid::call_helpers_if_worthwhile(bool must) {
  if (helpers_ || worker_count_ == 1 || (workers.size() == 1 && unstarted_blocks() == 0)) return;
  if (!must) {
    const auto spent = std::chrono::duration<double>(Clock::now() - started_);
    const auto begun = static_cast<double>(workers.front().ended_blocks);
    if (spent * static_cast<double>(unstarted_blocks()) < kWorthSharing * begun) return;
  }
  while (workers.size() < worker_count_) workers.emplace_back(*this, workers.size());
  lively_workers_ += static_cast<int>(worker_count_ - 1);
  helpers_.emplace(worker_count_ - 1, [this](unsigned number) { workers[number].run(); });
}

void Grid::run() {
  paused_ = false;
  lively_workers_ = 1;
  Kernel& kernel = *launch.kernel;
  const bool resumes = next_block_ != 0;
  if (resumes || kernel.time_per_block * static_cast<double>(launch.grid.volume()) > 2 * kWorthSharing) {
    call_helpers_if_worthwhile(true);
  }
  started_ = Clock::now();
  Worker& leader = workers.front();
  leader.run();
  kernel.time_per_block = (Clock::now() - started_) / static_cast<double>(std::max<uint64_t>(leader.ended_blocks, 1));
  if (helpers_ && !resumes && unstarted_blocks() == 0) helpers_->excuse_latecomers();
  helpers_.reset();
}

bool Grid::has_ended() const {
  return std::ranges::none_of(workers, &Worker::has_work) && (unstarted_blocks() == 0 || trapped_block() != kNoBlock);
}

bool Grid::fill_device() {
  bool started = false;
  for (Worker& worker : workers) {
    while (worker.start_block()) started = true;
  }
  return started;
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
