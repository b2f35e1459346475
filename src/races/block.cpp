#include "races/block.h"

#include <algorithm>

#include "races/shadow/recording.h"

namespace warpsan::races {
namespace {

View find_in(const Flags& flags, uint64_t location) {
  const auto found = flags.find(location);
  return found != flags.end() ? found->second : View{};
}

/// An atomic update adds to what is there, and a store replaces it. PTX ISA, "Release Sequence".
void leave_in(Flags& flags, uint64_t location, const View& view, bool replaces) {
  if (view.empty()) {
    if (replaces) flags.erase(location);
  } else if (replaces) {
    flags[location] = view;
  } else {
    flags[location].join(view);
  }
}

}  // namespace

Block::Block(Detector& detector)
    : detector_(detector),
      judge_(detector.launch_, trail_, locks_),
      shared_(judge_, order_, detector.pool_),
      copies_(judge_, shared_) {}

void Block::start(uint64_t block, unsigned worker) {
  kernel_ = detector_.launch_.kernel;
  worker_ = detector_.workers_[worker].get();
  order_.start(block);
  judge_.start(worker_->tally);
  judge_.follow(order_, kernel_->reach);
  watchful_ = kernel_->has_compare_exchange || kernel_->has_proxy_reads;
  exhausted_ = published_since_barrier_ = has_shared_flags_ = false;
  check_time();
}

void Block::join_cluster(Block& home) {
  home_ = &home;
  shared_.join(&home.shared_);
  copies_.join(home.copies_);
  unfenced_.join(home.unfenced_);
  watchful_ = has_shared_flags_ = true;
}

void Block::finish() {
  if (std::exchange(home_, nullptr) != nullptr) {
    shared_.join(nullptr);
    cluster_flags_.clear();
  }
  shared_.end_interval(worker_->screen);
  trail_.append_signals(worker_->tally.signals);
  trail_.clear();
  locks_.clear();
  copies_.clear();
  unfenced_.clear();
  if (!flags_.empty()) flags_.clear();
  watchful_ = true;
}

void Block::check_time() {
  // An event moves time by at most two steps for each lane.
  if (order_.latest() + 2 * kWarpSize < judge_.layout().last_time()) return;
  exhausted_ = watchful_ = true;
  worker_->tally.complete = false;
}

void Block::record_global(const Access& access) {
  if (access.may_conflict && !worker_->tally.passes_over(access)) [[likely]] {
    Recording(worker_->pages, judge_, worker_->arena, access).run();
  } else if (access.site->operation == Operation::store) {
    access.store();
  }
}

bool Block::watch(const Access& access) {
  const Site& site = *access.site;
  if (exhausted_) {
    if (site.operation == Operation::store && !access.is_shared()) access.store();
    return false;
  }
  if (access.is_shared() && copies_.any_in_flight()) copies_.check(access);
  if (kernel_->has_proxy_reads && access.is_shared() && site.writes()) unfenced_.add(access);
  if ((locks_.holders(access.warp) & access.lanes) != 0) locks_.note_access(access);
  if (kernel_->has_compare_exchange && site.operation == Operation::load && !site.is_atomic) trail_.note_guess(access);
  return true;
}

void Block::record_strong(const Access& access) {
  const Site& site = *access.site;
  Tally& tally = worker_->tally;
  if (site.tested && access.is_shared()) shared_.stop_logging();
  plain(access);
  if (site.tested && trail_.note_wait(access, order_.now(access.warp)) && site.polls && kernel_->has_volatile_data) {
    for_each_location(access, access.lanes, [&](LaneMask lanes) {
      tally.polled.push_back(location_of(access.object, access.address_of(first_lane(lanes))));
    });
  }
  if (site.writes() && kernel_->tests_flags) trail_.note_signal(access, order_);
  if (site.operation != Operation::compare_exchange) return;
  const SiteIndex guess = trail_.take_guess(access);
  if (guess != kNoSite && std::ranges::find(tally.guesses, guess) == tally.guesses.end())
    tally.guesses.push_back(guess);
}

bool Block::may_publish(const Access& access) const {
  const Site& site = *access.site;
  return site.writes() && (site.releases || site.operation == Operation::store || locks_.holders(access.warp) != 0 ||
                           order_.has_fenced(access.warp));
}

bool Block::synchronises(const Access& access) const {
  return kernel_->hands_over && !exhausted_ && (access.site->result_used || may_publish(access));
}

bool Block::begin_strong(const Access& access) {
  if (!synchronises(access)) {
    // Recorded first, so that whoever sees its effect is recorded after it.
    record_strong(access);
    return false;
  }
  if (!access.is_shared() && kernel_->reach == Distance::device) {
    flags_lock_ = std::unique_lock(detector_.launch_.stripe_of(access.object).mutex);
  }
  return true;
}

void Block::end_strong(const Access& access, const Swapped& swapped) {
  const std::unique_lock lock = std::move(flags_lock_);
  const Site& site = *access.site;
  const LaneMask writing = site.writes() ? access.lanes & ~swapped.failed : 0;
  const LaneMask taking = site.swaps() && site.tested ? writing & swapped.from_zero & ~swapped.to_zero : 0;
  const LaneMask unlocking = site.swaps() ? writing & swapped.to_zero : writing;
  // Most atomics in shared memory only count, even in a kernel with fences.
  const auto may_observe = [&] {
    return site.result_used && (!access.is_shared() || has_shared_flags_ || taking != 0);
  };
  if (may_observe()) {
    for_each_location(access, access.lanes, [&](LaneMask lanes) { observe(access, lanes, lanes & taking); });
  }
  record_strong(access);
  if (may_publish(access)) {
    for_each_location(access, writing, [&](LaneMask lanes) { publish(access, lanes, lanes & unlocking); });
  }
  // Each lane of an atomic update sees those before it. Their order is not kept, so each is taken to see all.
  if (may_observe() && count_lanes(writing) > 1) {
    for_each_location(access, writing, [&](LaneMask lanes) {
      if (count_lanes(lanes) > 1) observe(access, lanes & ~taking, 0);
    });
  }
  check_time();
}

ByScope<View> Block::published_at(const Access& access, uint64_t address) {
  ByScope<View> published{.block = find_in(flags_, location_of(access.object, address))};
  if (!access.is_shared() && access.site->scope == Scope::device && kernel_->reach == Distance::device) {
    published.device = find_in(detector_.launch_.stripe_of(access.object).flags, address);
  }
  if (access.is_shared() && access.site->scope == Scope::device && home_ != nullptr)
    published.device = find_in(home_->cluster_flags_, address);
  return published;
}

void Block::observe(const Access& access, LaneMask lanes, LaneMask taking_lock) {
  if (lanes == 0) return;
  const ByScope<View> published = published_at(access, access.address_of(first_lane(lanes)));
  if (!published.block.empty() || !published.device.empty()) {
    // The log knows nothing of clocks, and these may order this block's own threads.
    if (published_since_barrier_) shared_.stop_logging();
    order_.observe(access.warp, lanes & ~taking_lock, *access.site, published, false);
    order_.observe(access.warp, taking_lock, *access.site, published, true);
  }
  if (taking_lock == 0) return;
  watchful_ = true;
  Clock guarded = published.block.known;
  guarded.join(published.device.known);
  const Time time = order_.tick(access.warp);
  for (const unsigned lane : EachLane{taking_lock}) locks_.take(access, lane, time, guarded);
}

void Block::publish(const Access& access, LaneMask lanes, LaneMask unlocking) {
  const Site& site = *access.site;
  const uint64_t location = location_of(access.object, access.address_of(first_lane(lanes)));
  const bool replaces = site.operation == Operation::store;
  const ByScope<View> released = order_.publish(access.warp, lanes, site);
  published_since_barrier_ |= !released.block.empty();
  has_shared_flags_ |= access.is_shared() && !released.block.empty();
  leave_in(flags_, location, released.block, replaces);
  if (access.is_shared() && home_ != nullptr)
    leave_in(home_->cluster_flags_, access.address_of(first_lane(lanes)), released.device, replaces);
  if (!access.is_shared() && kernel_->reach == Distance::device) {
    FlagStripe& stripe = detector_.launch_.stripe_of(access.object);
    leave_in(stripe.flags, location, released.device, replaces);
    stripe.used.store(true, std::memory_order_relaxed);
  }
  for (const unsigned lane : EachLane{unlocking & locks_.holders(access.warp)}) {
    locks_.give_back(access, lane, released, judge_);
  }
}

void Block::barrier() {
  shared_.end_interval(worker_->screen);
  order_.barrier();
  published_since_barrier_ = false;
  check_time();
}

void Block::sync_warp(unsigned warp, LaneMask lanes) {
  shared_.sync_warp(warp, lanes);
  order_.sync_warp(warp, lanes);
  check_time();
}

void Block::fence(unsigned warp, LaneMask lanes, const Fence& fence) {
  if (kernel_->hands_over) {
    order_.fence(warp, lanes, fence);
  } else {
    order_.tick(warp);
  }
  locks_.note_fence(warp, lanes, fence, order_.now(warp));
  trail_.note_fence(warp, fence, order_.now(warp));
  check_time();
}

void Block::arrive(Meeting& meeting, unsigned warp, LaneMask lanes) {
  order_.arrive(meeting, warp, lanes);
  check_time();
}

void Block::depart(const Meeting& meeting, unsigned warp, LaneMask lanes) {
  shared_.stop_logging();
  order_.depart(meeting, warp, lanes);
}

void Block::copy_async(const Access& access, AsyncCopies::Queue queue) {
  if (exhausted_) return;
  watchful_ = true;
  copies_.issue(access, queue);
  if (!kernel_->has_proxy_reads) return;
  if (access.site->writes()) return unfenced_.overwrite(access);
  // Many kernels that are in use leave the fence out before wgmma.
  unfenced_.check(access, access.site->proxy_read == ProxyRead::copy);
}

}  // namespace warpsan::races
