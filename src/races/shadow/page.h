// The history of 1 KiB of memory, in the smaller of two forms.
//
// It starts as a list of runs, in each of which consecutive threads touch evenly spaced addresses: a block that reads
// or writes an array in order leaves one run. When the list is full it becomes cells, with the stamps of each word.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "races/judge.h"
#include "races/shadow/arena.h"
#include "races/shadow/crowd.h"

namespace warpsan::races {

inline constexpr unsigned kPageBytes = 1024;

/// Element `i` is an access of `bytes` at `begin + i * stride`, with the stamp `stamp_of(i)`.
struct Run {
  Stamp first;
  uint16_t begin, count, stride;
  uint8_t bytes;
  AccessClass access_class;
  LaneMask holes = 0;  ///< The elements that are left out. A run that has any comes from one warp.
  /// If not 0, the lanes that made the elements, counted from that of `first`: as when they append to a queue.
  LaneMask packed_lanes = 0;

  bool is_plain() const { return (holes | packed_lanes) == 0; }
  Stamp stamp_of(unsigned element) const {
    if (packed_lanes == 0) return first + element;
    LaneMask lanes = packed_lanes;
    for (; element > 0; --element) lanes &= lanes - 1;
    return first + first_lane(lanes);
  }
  bool has(unsigned element) const { return holes == 0 || !has_lane(holes, element); }
  unsigned end() const { return begin + (count - 1U) * stride + bytes; }
  bool is_continued_by(const Run& next) const {
    return first + count == next.first && StampLayout::thread(next.first) != 0 && (next.first & kWholeWarp) == 0 &&
           stride == next.stride && begin + count * stride == next.begin && is_plain() && next.is_plain();
  }
};

/// The access that a page is asked to record a part of.
struct Visit {
  Judge& judge;
  Arena& arena;
  const Access& access;
  uint64_t page_address = 0;
  bool is_scattered = false;  ///< Nearly every lane makes a run of its own.
};

class Cells;

/// All zeros is an empty page.
class alignas(64) Page {
 public:
  /// Checks the run against the page's history, and adds it.
  [[gnu::always_inline]] void record(const Run& run, const Visit& visit) {
    if (has_cells()) return record_in_cells(run, visit);
    const uint64_t sectors = sectors_of(run);
    if ((touched_ & sectors) != 0) return record_overlapping(run, visit);
    touched_ |= sectors;
    if (run_count_ != 0 && runs()[run_count_ - 1].is_continued_by(run)) {
      runs()[run_count_ - 1].count += run.count;
    } else {
      append(run, visit);
    }
  }

  /// Records one element, if it is in a cell with no history or only that of the same thread. Says whether it has.
  bool record_alone(unsigned offset, const Site& site, Stamp stamp, const StampLayout& layout) {
    Stamp* plane = first_plane_.load(std::memory_order_relaxed);
    const unsigned shift = cell_shift_.load(std::memory_order_relaxed);
    if (plane == nullptr || site.bytes != 1U << shift) return false;
    Stamp& cell = plane[offset >> shift];
    const bool replaces_own = has_one_plane_ && site.access_class == kPlainWrite && !Crowd::is_in(cell) &&
                              layout.distance(cell, stamp) == Distance::thread;
    if (cell != 0 && !replaces_own) return false;
    cell = stamp;
    return true;
  }

  /// Starts to fetch the history of a byte. Needs no lock.
  void prefetch(unsigned offset) const {
    const Stamp* plane = first_plane_.load(std::memory_order_relaxed);
    __builtin_prefetch(plane != nullptr ? plane + (offset >> cell_shift_.load(std::memory_order_relaxed))
                                        : history_.load(std::memory_order_relaxed));
  }

  /// True if recording the run could change nothing that matters. Needs no lock.
  bool is_settled(const Run& run) const {
    if (settled_class_.load(std::memory_order_relaxed) != run.access_class + 1) return false;
    const unsigned last = (run.end() - 1) / kWordBytes;
    for (unsigned word = run.begin / kWordBytes; word <= last; ++word) {
      if ((settled_[word / 64].load(std::memory_order_relaxed) >> word % 64 & 1) == 0) return false;
    }
    return true;
  }

  void lock() {
    while (locked_.exchange(true, std::memory_order_acquire)) wait_for_lock();
  }
  void unlock() { locked_.store(false, std::memory_order_release); }

 private:
  static constexpr unsigned kSectorBytes = kPageBytes / 64;
  static constexpr unsigned kWordBytes = 4;

  static uint64_t sectors_of(const Run& run) {
    return (~uint64_t{0} << run.begin / kSectorBytes) & (~uint64_t{0} >> (63 - (run.end() - 1) / kSectorBytes));
  }

  bool has_cells() const { return first_plane_.load(std::memory_order_relaxed) != nullptr; }
  Run* runs() const { return static_cast<Run*>(history_.load(std::memory_order_relaxed)); }
  Cells& cells() const { return *static_cast<Cells*>(history_.load(std::memory_order_relaxed)); }
  void note_cell_layout();

  void wait_for_lock() const;
  /// The run that now ends with `run`; null if the page has become cells.
  Run* append(const Run& run, const Visit& visit);
  void record_overlapping(const Run& run, const Visit& visit);
  void record_in_cells(const Run& run, const Visit& visit);
  void become_cells(const Run& newest, const Visit& visit);
  void settle(unsigned offset, const Run& run);

  std::atomic<bool> locked_;
  std::atomic<uint8_t> settled_class_;  ///< Plus one.
  std::atomic<uint8_t> cell_shift_;
  bool has_one_plane_;
  uint16_t run_count_, run_capacity_;
  uint64_t touched_;  ///< The sectors that some run spans.
  std::atomic<void*> history_;
  std::atomic<Stamp*> first_plane_;  ///< Null while it has runs.
  /// Words that two blocks have accessed in the settled class, with no conflict between them. Whatever conflicts with a
  /// third access of that class races with one of the two, in a kernel that cannot order its blocks.
  std::array<std::atomic<uint64_t>, kPageBytes / kWordBytes / 64> settled_;
};

static_assert(sizeof(Page) == 64);

}  // namespace warpsan::races
