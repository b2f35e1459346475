#include "runtime/schedule/held_work.h"

#include <algorithm>
#include <array>

namespace warpsan::runtime {
namespace {

using namespace std::chrono_literals;

constexpr size_t kMostJobs = 256, kMostStagedBytes = 1 << 30;
constexpr auto kLeastPatience = 1ms;

bool must_follow(const Job& later, const Job& earlier) {
  const Stream &own = *later.stream, &other = *earlier.stream;
  if (&own == &other) return true;
  if (later.milestone && later.milestone == earlier.milestone) return std::holds_alternative<EventRecord>(earlier.work);
  if (own.device != other.device) return false;
  return own.kind == Stream::Kind::after_all || other.kind == Stream::Kind::before_all ||
         (own.kind == Stream::Kind::legacy && other.is_blocking()) ||
         (other.kind == Stream::Kind::legacy && own.is_blocking());
}

}  // namespace

bool HeldWork::is_full() const {
  size_t staged = 0;
  for (const Job& job : jobs_) staged += job.staged.size();
  return jobs_.size() >= kMostJobs || staged >= kMostStagedBytes;
}

void HeldWork::add(Job job) {
  jobs_.push_back(std::move(job));
  last_added_ = Clock::now();
}

void HeldWork::take_with_predecessors(size_t index, std::vector<bool>& is_taken, std::vector<size_t>& order) const {
  is_taken[index] = true;
  for (size_t earlier = index; earlier-- > 0;) {
    if (!is_taken[earlier] && must_follow(jobs_[index], jobs_[earlier]))
      take_with_predecessors(earlier, is_taken, order);
  }
  order.push_back(index);
}

std::vector<Job> HeldWork::take(const Choice& is_chosen) {
  std::vector<bool> is_taken(jobs_.size());
  std::vector<size_t> order;
  for (size_t index = jobs_.size(); index-- > 0;) {
    if (!is_taken[index] && is_chosen(jobs_[index])) take_with_predecessors(index, is_taken, order);
  }
  std::vector<Job> taken;
  taken.reserve(order.size());
  for (const size_t index : order) taken.push_back(std::move(jobs_[index]));
  std::erase_if(jobs_, [](const Job& job) { return job.stream == nullptr; });
  return taken;
}

bool HeldWork::has_waited_too_long() {
  if (empty() || Clock::now() - last_added_ < patience_) return false;
  patience_ = std::max<Clock::duration>(patience_ / 2, kLeastPatience);
  return true;
}

bool HeldWork::is_urgent(const Job& job) {
  return std::holds_alternative<StreamAllocation>(job.work) || std::holds_alternative<StreamFree>(job.work) ||
         std::holds_alternative<Decision>(job.work);
}

bool HeldWork::may_outlast(std::string_view call) {
  constexpr std::array kHarmless = {"cudaLaunch",  "cudaMemcpy",    "cudaMemset",           "cudaMalloc",
                                    "cudaStream",  "cudaEvent",     "cudaHostAlloc",        "cudaMemPrefetch",
                                    "cudaGet",     "cudaSetDevice", "cudaDeviceGet",        "cudaOccupancy",
                                    "cudaFuncGet", "cublas",        "cudaDeviceSynchronize"};
  return std::ranges::any_of(kHarmless, [&](const char* start) { return call.starts_with(start); });
}

}  // namespace warpsan::runtime
