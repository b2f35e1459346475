#include "runtime/schedule/host_guard.h"

#include <sys/mman.h>

#include <algorithm>

namespace warpsan::runtime {
namespace {

using streams::kPage;
using streams::Range;
using streams::Use;

// Each edge adds a mapping, of which Linux allows about 65,000.
constexpr int64_t kMostEdges = 16384;

}  // namespace

/// Changes the states of pages in rising order, with one mprotect for each run.
class HostGuard::Batch {
 public:
  explicit Batch(HostGuard& guard) : guard_(guard) {}
  ~Batch() { flush(); }
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;

  void set(uint64_t page, State state) {
    State& current = guard_.windows_.at(page / kWindowPages)[page % kWindowPages];
    if (protection(state) != protection(current)) {
      const int64_t more_edges = edges(page, state) - edges(page, current);
      if (state > current && more_edges > 0 && guard_.edges_ > kMostEdges) return;
      guard_.edges_ += more_edges;
      if (page != run_.end || protection(state) != protection_) flush();
      run_ = run_.hull({page, page + 1});
      protection_ = protection(state);
    }
    current = state;
  }

 private:
  static int protection(State state) {
    if (state == State::closed) return PROT_NONE;
    return state == State::read_only ? PROT_READ : PROT_READ | PROT_WRITE;
  }

  int64_t edges(uint64_t page, State state) const {
    const auto differs = [&](uint64_t other) { return protection(guard_.state_of(other)) != protection(state); };
    return std::ranges::count_if(std::array{page - 1, page + 1}, differs);
  }

  void flush() {
    if (run_.empty()) return;
    mprotect(reinterpret_cast<void*>(run_.begin * kPage), run_.size() * kPage, protection_);
    ++guard_.changes_;
    run_ = {};
  }

  HostGuard& guard_;
  Range run_;
  int protection_ = PROT_NONE;
};

HostGuard::State HostGuard::state_of(uint64_t page) const {
  const auto window = windows_.find(page / kWindowPages);
  return window == windows_.end() ? State::unwatched : window->second[page % kWindowPages];
}

void HostGuard::for_each_watched(Range pages, const auto& visit) {
  for (auto window = windows_.lower_bound(pages.begin / kWindowPages);
       window != windows_.end() && window->first * kWindowPages < pages.end; ++window) {
    const Range part = pages.within({window->first * kWindowPages, (window->first + 1) * kWindowPages});
    for (uint64_t page = part.begin; page < part.end; ++page) {
      if (window->second[page % kWindowPages] != State::unwatched) visit(page, window->second[page % kWindowPages]);
    }
  }
}

void HostGuard::mark_stale(uint64_t page) {
  stale_.push_back(page);
  is_stale_ = true;
}

void HostGuard::watch(uint64_t page) {
  const std::scoped_lock lock(mutex_);
  State& state = windows_[page / kWindowPages][page % kWindowPages];
  if (state == State::closed) return;
  if (state == State::unwatched) {
    state = State::open;
    lowest_ = std::min(lowest_.load(), page * kPage);
    highest_ = std::max(highest_.load(), (page + 1) * kPage);
  }
  mark_stale(page);
}

void HostGuard::reconsider(uint64_t page) {
  if (!may_watch(page * kPage, kPage)) return;
  const std::scoped_lock lock(mutex_);
  if (state_of(page) > State::open) mark_stale(page);
}

void HostGuard::forget(Range pages) {
  const std::scoped_lock lock(mutex_);
  Batch batch(*this);
  for_each_watched(pages, [&](uint64_t page, State) { batch.set(page, State::unwatched); });
  for (auto window = windows_.lower_bound(pages.begin / kWindowPages);
       window != windows_.end() && window->first * kWindowPages < pages.end;) {
    const bool is_unused = std::ranges::count(window->second, State::unwatched) == kWindowPages;
    window = is_unused ? windows_.erase(window) : std::next(window);
  }
}

HostGuard::State HostGuard::needed_for(uint64_t page, const streams::History& history) const {
  const auto holds = [&](Range pages) { return page >= pages.begin && page < pages.end; };
  if (std::ranges::any_of(held_open_, holds) || !history.page_can_race(page, Use::write)) return State::open;
  return history.page_can_race(page, Use::read) ? State::closed : State::read_only;
}

void HostGuard::settle(const streams::History& history) {
  if (!is_stale_.load(std::memory_order_relaxed)) return;
  const std::scoped_lock lock(mutex_);
  std::ranges::sort(stale_);
  stale_.erase(std::ranges::unique(stale_).begin(), stale_.end());
  Batch batch(*this);
  for (const uint64_t page : stale_) {
    if (state_of(page) != State::unwatched) batch.set(page, needed_for(page, history));
  }
  stale_.clear();
  is_stale_ = false;
}

bool HostGuard::watches(Range pages) {
  const std::scoped_lock lock(mutex_);
  bool found = false;
  for_each_watched(pages, [&](uint64_t, State) { found = true; });
  return found;
}

bool HostGuard::allows(uint64_t page, bool writes) {
  const std::scoped_lock lock(mutex_);
  return state_of(page) <= (writes ? State::open : State::read_only);
}

void HostGuard::open_around(uint64_t page) {
  const std::scoped_lock lock(mutex_);
  const uint64_t first = page - page % kWindowPages;
  Batch batch(*this);
  for_each_watched({first, first + kWindowPages}, [&](uint64_t each, State state) {
    if (state == State::open) return;
    batch.set(each, State::open);
    mark_stale(each);
  });
}

void HostGuard::give_up(uint64_t page) {
  const std::scoped_lock lock(mutex_);
  if (state_of(page) != State::unwatched) Batch(*this).set(page, State::open);
}

void HostGuard::hold_open(Range pages) {
  const std::scoped_lock lock(mutex_);
  held_open_.push_back(pages);
  Batch batch(*this);
  for_each_watched(pages, [&](uint64_t page, State) { batch.set(page, State::open); });
}

void HostGuard::release(Range pages) {
  const std::scoped_lock lock(mutex_);
  held_open_.erase(std::ranges::find(held_open_, pages));
  for_each_watched(pages, [&](uint64_t page, State) { mark_stale(page); });
}

}  // namespace warpsan::runtime
