#include "races/shadow/page.h"

#include <emmintrin.h>

#include <algorithm>
#include <bit>
#include <span>
#include <thread>

#include "races/shadow/cells.h"

namespace warpsan::races {
namespace {

constexpr unsigned kMostRuns = 64, kMostScatteredRuns = 5;
/// Where block after block stores to the same place, each would be compared with all before it. A cell keeps two.
constexpr unsigned kMostRewrites = 8;
/// A warp's run usually continues that which the warp before it made at the same site, and that one is near the end.
constexpr unsigned kRunsToTryExtending = 8;

/// Lists double in size, and hold as many runs as fit.
size_t list_bytes(unsigned runs) { return std::max(std::bit_ceil(runs * sizeof(Run)), Arena::kSmallest); }

int threads_between(Stamp from, Stamp to) {
  return static_cast<int>(StampLayout::thread(to)) - static_cast<int>(StampLayout::thread(from));
}

bool are_by_lanes_of_one_block(const Run& a, const Run& b, const StampLayout& layout) {
  return (a.packed_lanes | b.packed_lanes) == 0 && ((a.first | b.first) & kWholeWarp) == 0 &&
         layout.block(a.first) == layout.block(b.first);
}

/// Whether wherever the two overlap, one thread made both accesses, to the same bytes.
bool have_same_threads(const Run& a, const Run& b, const StampLayout& layout) {
  return a.stride == b.stride && a.bytes == b.bytes && are_by_lanes_of_one_block(a, b, layout) &&
         b.begin - a.begin == threads_between(a.first, b.first) * a.stride;
}

/// As two fields of an array of structs do.
bool interleave(const Run& a, const Run& b) {
  if (a.stride != b.stride || a.stride < a.bytes + b.bytes) return false;
  const unsigned phase = (b.begin + a.stride * kPageBytes - a.begin) % a.stride;
  return phase >= a.bytes && phase + b.bytes <= a.stride;
}

/// Whether each thread keeps to a struct of its own in both, though it may take the fields in pieces of other sizes.
bool keep_to_own_structs(const Run& a, const Run& b, const StampLayout& layout) {
  if (a.stride != b.stride || !are_by_lanes_of_one_block(a, b, layout)) return false;
  const int apart = b.begin - a.begin - threads_between(a.first, b.first) * a.stride;
  return std::max<int>(a.bytes, apart + b.bytes) - std::min(apart, 0) <= a.stride;
}

bool contains(const Run& outer, const Run& inner) { return outer.begin <= inner.begin && inner.end() <= outer.end(); }

/// Whether `run` adds nothing to `old`, because the same threads did the same at the same time.
bool repeats(const Run& old, const Run& run, const StampLayout& layout) {
  if (!contains(old, run) || old.packed_lanes != run.packed_lanes) return false;
  if (old.first == run.first)
    return old.begin == run.begin && old.stride == run.stride && (old.holes & ~run.holes) == 0;
  return old.holes == 0 && (old.first ^ run.first) >> StampLayout::kThreadBits == 0 &&
         have_same_threads(old, run, layout);
}

/// Only a run from the same site takes another's place, so that every racing line can still be named.
bool supersedes(const Run& run, const Run& old, const Judge& judge) {
  const StampLayout& layout = judge.layout();
  if (run.holes != 0 || !contains(run, old) || layout.site(run.first) != layout.site(old.first)) return false;
  return have_same_threads(old, run, layout) || (run.stride == run.bytes && judge.is_behind_barrier(old.first));
}

void compare_elements(const Run& old, const Run& run, const Visit& visit) {
  const unsigned old_end = old.end();
  for (unsigned i = 0, begin = run.begin; i < run.count && begin < old_end; ++i, begin += run.stride) {
    const unsigned end = begin + run.bytes;
    if (end <= old.begin || !run.has(i)) continue;
    unsigned j = begin < old.begin + old.bytes ? 0 : (begin - old.begin - old.bytes) / old.stride + 1;
    for (unsigned at = old.begin + j * old.stride; j < old.count && at < end; ++j, at += old.stride) {
      if (!old.has(j)) continue;
      const unsigned overlap = std::max(begin, at);
      visit.judge.compare(old.stamp_of(j), run.stamp_of(i), visit.access, visit.page_address + overlap,
                          std::min(run.bytes, old.bytes));
    }
  }
}

void check(const Run& old, const Run& run, const Visit& visit) {
  if ((kConflictsAnywhere[run.access_class] & class_bit(old.access_class)) == 0) return;
  if (keep_to_own_structs(old, run, visit.judge.layout()) || visit.judge.is_behind_barrier(old.first)) return;
  if (!interleave(old, run)) compare_elements(old, run, visit);
}

}  // namespace

void Page::wait_for_lock() const {
  constexpr unsigned kSpinsBeforeYielding = 100;
  for (unsigned spins = 0; locked_.load(std::memory_order_relaxed); ++spins) {
    if (spins < kSpinsBeforeYielding) {
      _mm_pause();
    } else {
      std::this_thread::yield();
    }
  }
}

Run* Page::append(const Run& run, const Visit& visit) {
  const unsigned oldest = run_count_ - std::min<unsigned>(run_count_, kRunsToTryExtending);
  for (unsigned i = run_count_; i-- > oldest;) {
    if (!runs()[i].is_continued_by(run)) continue;
    runs()[i].count += run.count;
    return &runs()[i];
  }
  if (run_count_ >= (visit.is_scattered ? kMostScatteredRuns : kMostRuns)) {
    become_cells(run, visit);
    return nullptr;
  }
  if (run_count_ == run_capacity_) {
    const size_t bytes = list_bytes(run_count_ + 1);
    Run* grown = visit.arena.allocate<Run>(bytes);
    std::copy_n(runs(), run_count_, grown);
    if (runs() != nullptr) visit.arena.recycle(runs(), list_bytes(run_capacity_));
    history_.store(grown, std::memory_order_relaxed);
    run_capacity_ = bytes / sizeof(Run);
  }
  return &(runs()[run_count_++] = run);
}

void Page::record_overlapping(const Run& run, const Visit& visit) {
  const StampLayout& layout = visit.judge.layout();
  const unsigned end = run.end();
  bool repeated = false;
  unsigned same_site = 0;
  for (const Run& old : std::span(runs(), run_count_)) {
    if (old.begin >= end || old.end() <= run.begin) continue;
    check(old, run, visit);
    if (layout.site(old.first) != layout.site(run.first)) continue;
    ++same_site;
    repeated |= repeats(old, run, layout);
  }
  if (repeated) return;
  touched_ |= sectors_of(run);
  if (run.access_class == kPlainWrite && same_site >= kMostRewrites) return become_cells(run, visit);
  const Run* added = append(run, visit);
  if (added == nullptr || same_site == 0) return;
  const Run newest = *added;
  const Run* kept_end = std::remove_if(runs(), runs() + run_count_, [&](const Run& old) {
    return layout.time(old.first) < layout.time(newest.first) && supersedes(newest, old, visit.judge);
  });
  run_count_ = kept_end - runs();
}

void Page::become_cells(const Run& newest, const Visit& visit) {
  const std::span all(runs(), run_count_);
  history_.store(Cells::create(std::ranges::min(all, {}, &Run::bytes).bytes, visit.arena), std::memory_order_relaxed);
  for (const Run& run : all) cells().remember(run, visit);
  visit.arena.recycle(all.data(), list_bytes(run_capacity_));
  cells().remember(newest, visit);
  note_cell_layout();
}

void Page::note_cell_layout() {
  first_plane_.store(cells().first_plane(), std::memory_order_relaxed);
  cell_shift_.store(cells().shift(), std::memory_order_relaxed);
  has_one_plane_ = cells().plane_count() == 1;
}

void Page::record_in_cells(const Run& run, const Visit& visit) {
  const LaneMask settled = cells().record(run, visit);
  note_cell_layout();
  if (run.bytes < kWordBytes) return;
  for (const unsigned element : EachLane{settled}) settle(run.begin + element * run.stride, run);
}

void Page::settle(unsigned offset, const Run& run) {
  if (settled_class_.load(std::memory_order_relaxed) == 0) {
    settled_class_.store(run.access_class + 1, std::memory_order_relaxed);
  }
  if (settled_class_.load(std::memory_order_relaxed) != run.access_class + 1) return;
  const unsigned word = offset / kWordBytes;
  const uint64_t bits = ((uint64_t{1} << run.bytes / kWordBytes) - 1) << word % 64;
  std::atomic<uint64_t>& words = settled_[word / 64];
  words.store(words.load(std::memory_order_relaxed) | bits, std::memory_order_relaxed);
}

}  // namespace warpsan::races
