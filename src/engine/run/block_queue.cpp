#include "engine/run/block_queue.h"

#include <algorithm>

#include "engine/access/tracing.h"
#include "engine/kernel.h"
#include "support/align.h"

namespace warpsan::engine {
namespace {

using namespace std::chrono_literals;

// Below this, sixteen workers queue for the counter.
constexpr auto kShortestShare = 2us;
// Above this there is nothing more to gain, and a grid whose work is all in one corner would fall to one worker.
constexpr auto kLongestShare = 500us;
// A worker takes this part of an even share of what is left, as its blocks may be so many times slower than the rest.
constexpr uint64_t kCaution = 3;
constexpr uint64_t kMostResidentsAtOnce = 64;

uint64_t blocks_in(Seconds time, Seconds time_per_block) {
  return static_cast<uint64_t>(time / std::max<Seconds>(time_per_block, 1ns));
}

}  // namespace

BlockQueue::BlockQueue(const Launch& launch, unsigned workers)
    : total_(std::min(launch.grid.volume(), launch.end_block)),
      together_(launch.blocks_together()),
      workers_(workers),
      counts_residents_(launch.kernel->traced_lines->polls_global_memory()),
      most_residents_at_once_(
          std::clamp(std::min(total_ / 16, launch.resident_blocks / 4) / workers, together_, kMostResidentsAtOnce)),
      next_(launch.first_block),
      vacancies_(std::max(launch.resident_blocks, together_)) {}

uint64_t BlockQueue::fair_share(Seconds time_per_block) const {
  const uint64_t parts = kCaution * workers_;
  const uint64_t fewest = std::min(blocks_in(kShortestShare, time_per_block), total_ / parts);
  const uint64_t most = blocks_in(kLongestShare, time_per_block);
  return std::max<uint64_t>(std::clamp(unclaimed() / parts, fewest, most), 1);
}

uint64_t BlockQueue::end_at(uint64_t block) {
  next_ = total_ - unclaimed();
  return total_ = std::max<uint64_t>(block, next_);
}

void BlockQueue::vacate(uint64_t ended) {
  if (counts_residents_) vacancies_ += ended;
}

uint64_t BlockQueue::take_vacancies(uint64_t wanted) {
  for (uint64_t vacant = vacancies_;;) {
    const uint64_t taken = std::min({wanted, vacant, most_residents_at_once_}) / together_ * together_;
    if (taken == 0 || vacancies_.compare_exchange_weak(vacant, vacant - taken)) return taken;
  }
}

BlockQueue::Blocks BlockQueue::claim(uint64_t wanted, uint64_t ended) {
  vacate(ended);
  if (unclaimed() == 0) return {};
  if (together_ != 1) wanted = align_up(wanted, together_);
  if (counts_residents_) wanted = take_vacancies(wanted);
  const uint64_t first = next_.fetch_add(wanted);
  return {std::min(first, total_), std::min(first + wanted, total_)};
}

}  // namespace warpsan::engine
