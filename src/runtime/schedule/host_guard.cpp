#include "runtime/schedule/host_guard.h"

#include <sys/mman.h>

#include <algorithm>

#include "findings/transport/channel.h"
#include "support/host_tools.h"
#include "support/lane_mask.h"

namespace warpsan::runtime {
namespace {

using streams::kSegment;
using streams::kSegmentPages;
using streams::PageMask;
using streams::Range;
using streams::Use;
using EachPage = EachLane;

// Each edge adds a mapping, of which Linux allows about 65,000.
constexpr int64_t kMostEdges = 16384;

PageMask pages_in(uint64_t segment, Range pages) {
  return streams::SegmentBytes(streams::part_in({pages.begin * kPage, pages.end * kPage}, segment)).pages();
}

}  // namespace

/// Changes the states of pages in rising order, with one mprotect for each run.
class HostGuard::Batch {
 public:
  explicit Batch(HostGuard& guard) : guard_(guard) {}
  ~Batch() { flush(); }
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;

  void set(uint64_t page, State state) {
    State& current = *guard_.find(page);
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

HostGuard::State* HostGuard::find(uint64_t page) {
  const uint64_t window = page / kWindowPages;
  if (last_window_ == windows_.end() || last_window_->first != window) last_window_ = windows_.find(window);
  return last_window_ != windows_.end() ? &last_window_->second[page % kWindowPages] : nullptr;
}

HostGuard::State HostGuard::state_of(uint64_t page) {
  const State* state = find(page);
  return state != nullptr ? *state : State::unwatched;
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
  if (stale_.empty() || stale_.back().first != page / kSegmentPages) stale_.emplace_back(page / kSegmentPages, 0);
  stale_.back().second |= PageMask{1} << (page % kSegmentPages);
  is_stale_.store(true, std::memory_order_relaxed);
}

void HostGuard::watch(uint64_t segment, PageMask pages) {
  if (pages == 0) return;
  if (!may_fault_on_purpose()) {
    return findings::Channel::instance().note(
        "under gdb and valgrind, the host's own reads and writes of pinned and managed memory are not checked");
  }
  const std::scoped_lock lock(mutex_);
  const uint64_t first = segment * kSegmentPages;
  auto& window = windows_[first / kWindowPages];
  for (const unsigned page : EachPage{pages}) {
    State& state = window[first % kWindowPages + page];
    state = std::max(state, State::open);
    if (state != State::closed) mark_stale(first + page);
  }
  if (segment * kSegment < lowest_) lowest_ = segment * kSegment;
  if ((segment + 1) * kSegment > highest_) highest_ = (segment + 1) * kSegment;
}

void HostGuard::reconsider(uint64_t segment, PageMask pages) {
  if (!may_watch(segment * kSegment, kSegment)) return;
  const std::scoped_lock lock(mutex_);
  const uint64_t first = segment * kSegmentPages;
  if (find(first) == nullptr) return;
  for (const unsigned page : EachPage{pages}) {
    if (state_of(first + page) > State::open) mark_stale(first + page);
  }
}

void HostGuard::close(Range pages) {
  const Range segments = pages.in_units(kSegmentPages);
  for (uint64_t segment = segments.begin; segment < segments.end; ++segment) watch(segment, pages_in(segment, pages));
  const std::scoped_lock lock(mutex_);
  closed_[pages.end] = pages.begin;
}

void HostGuard::reopen(Range pages) {
  const std::scoped_lock lock(mutex_);
  closed_.erase(pages.end);
  for_each_watched(pages, [&](uint64_t page, State) { mark_stale(page); });
}

PageMask HostGuard::closed_pages(uint64_t segment) const {
  PageMask pages = 0;
  for (auto range = closed_.upper_bound(segment * kSegmentPages);
       range != closed_.end() && range->second < (segment + 1) * kSegmentPages; ++range) {
    pages |= pages_in(segment, {range->second, range->first});
  }
  return pages;
}

void HostGuard::forget(Range pages) {
  const std::scoped_lock lock(mutex_);
  closed_.erase(pages.end);
  Batch batch(*this);
  for_each_watched(pages, [&](uint64_t page, State) { batch.set(page, State::unwatched); });
  for (auto window = windows_.lower_bound(pages.begin / kWindowPages);
       window != windows_.end() && window->first * kWindowPages < pages.end;) {
    const bool is_unused = std::ranges::count(window->second, State::unwatched) == kWindowPages;
    window = is_unused ? windows_.erase(window) : std::next(window);
  }
  last_window_ = windows_.end();
}

bool HostGuard::is_held_open(uint64_t page) const {
  return std::ranges::any_of(held_open_, [&](Range pages) { return page >= pages.begin && page < pages.end; });
}

void HostGuard::settle(const streams::History& history) {
  if (!is_stale_.load(std::memory_order_relaxed)) return;
  const std::scoped_lock lock(mutex_);
  std::ranges::sort(stale_);
  Batch batch(*this);
  for (auto next = stale_.begin(); next != stale_.end();) {
    const uint64_t segment = next->first;
    PageMask pages = 0;
    for (; next != stale_.end() && next->first == segment; ++next) pages |= next->second;
    const PageMask closed = closed_pages(segment);
    const PageMask contested = history.pages_that_can_race(segment, pages, Use::write);
    const PageMask unwritable = closed | contested;
    const PageMask unreadable =
        closed | (contested != 0 ? history.pages_that_can_race(segment, contested, Use::read) : 0);
    for (const unsigned index : EachPage{pages}) {
      const uint64_t page = segment * kSegmentPages + index;
      if (state_of(page) == State::unwatched) continue;
      const State guarded = has_lane(unreadable, index) ? State::closed : State::read_only;
      batch.set(page, has_lane(unwritable, index) && !is_held_open(page) ? guarded : State::open);
    }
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

void HostGuard::after_fork(bool is_child) {
  mutex_.unlock();
  if (is_child) forget({0, UINT64_MAX / kPage});
}

}  // namespace warpsan::runtime
