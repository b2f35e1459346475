// Cuts a warp's access into runs, and records each in its page.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "races/shadow/page.h"

namespace warpsan::races {

/// `Pages` has `Page& at(address, arena)`, and says by kLocked whether other workers use them too.
template <class Pages>
class Recording {
 public:
  Recording(Pages& pages, Judge& judge, Arena& arena, const Access& access)
      : pages_(pages),
        visit_{judge, arena, access, ~uint64_t{0}},
        site_(*access.site),
        stamp_(judge.stamp_of(access)) {}
  ~Recording() { release(); }
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;

  /// A store is also made, to Access::memory. That happens under the page's lock, so that whoever finds its stamp
  /// finds its value too, and can tell whether it stores the same.
  void run() {
    const Access& access = visit_.access;
    const uint32_t row_bytes = kWarpSize * site_.bytes;
    if (access.lanes == kAllLanes && access.stride == site_.bytes &&
        access.address % kPageBytes + row_bytes <= kPageBytes) {
      if (Pages::kLocked && is_store()) prefetch_ahead(row_bytes);
      record_inline(stamp_, kAllLanes, access.address, site_.bytes);
    } else if (access.stride == 0) {
      record_uniform();
    } else {
      record_in_pieces();
    }
  }

 private:
  static constexpr unsigned kFewestScatteredRuns = 12;

  bool is_store() const { return site_.operation == Operation::store; }

  /// Taking a lock waits for every cache miss before it, such as that of the last warp's store.
  void prefetch_ahead(uint32_t row_bytes) const {
    constexpr unsigned kRowsAhead = 2, kLine = 64;
    for (unsigned done = 0; done < row_bytes; done += kLine)
      __builtin_prefetch(visit_.access.memory + kRowsAhead * row_bytes + done);
  }

  [[gnu::noinline]] void record_in_pieces() {
    const Access& access = visit_.access;
    const bool irregular = access.stride == Access::kIrregular;
    if (!irregular && access.stride < kPageBytes / 2) return record_evenly_spaced(access.lanes, access.stride);
    if (irregular && access.lanes != kAllLanes && access.is_packed() && record_packed()) return;
    const LaneMask following = irregular ? access.adjoining_lanes() : 0;
    const LaneMask firsts = access.lanes & ~following;
    visit_.is_scattered = count_lanes(firsts) >= kFewestScatteredRuns;
    if (visit_.is_scattered) return record_scattered();
    for (const unsigned lane : EachLane{firsts}) {
      const LaneMask rest = following >> lane >> 1;
      record_evenly_spaced(((rest & ~(rest + 1)) << 1 | 1) << lane, site_.bytes);
    }
  }

  /// False if it does not lie in one page.
  bool record_packed() {
    const Access& access = visit_.access;
    const unsigned lane = first_lane(access.lanes);
    const uint64_t address = access.address_of(lane);
    Run run = run_of(stamp_ + lane, lane_bit(count_lanes(access.lanes)) - 1, address, site_.bytes);
    if (run.end() > kPageBytes) return false;
    if (const LaneMask lanes = access.lanes >> lane; std::bit_width(lanes) != run.count) run.packed_lanes = lanes;
    turn_to(pages_.at(address, visit_.arena), address);
    lock();
    page_->record(run, visit_);
    if (is_store()) access.store();
    return true;
  }

  /// Lane by lane, with the cache misses of all lanes started together.
  void record_scattered() {
    const Access access = visit_.access;
    const Site site = site_;
    const LaneMask lanes = access.lanes;
    std::array<Page*, kWarpSize> pages;
    for (const unsigned lane : EachLane{lanes}) {
      const uint64_t address = access.address_of(lane);
      pages[lane] = &pages_.at(address, visit_.arena);
      __builtin_prefetch(pages[lane]);
      if (is_store()) __builtin_prefetch(access.memory_at(address));
    }
    for (const unsigned lane : EachLane{lanes}) pages[lane]->prefetch(access.address_of(lane) % kPageBytes);
    for (const unsigned lane : EachLane{lanes}) {
      const uint64_t address = access.address_of(lane);
      turn_to(*pages[lane], address);
      if (!is_store() && page_->is_settled(run_of(stamp_ + lane, 1, address, 0))) continue;
      lock();
      if (!page_->record_alone(address % kPageBytes, site, stamp_ + lane, visit_.judge.layout())) {
        record(stamp_ + lane, 1, address, site.bytes);
      } else if (is_store()) {
        copy_element(access.memory_at(address), access.value_of(lane), site.bytes);
      }
    }
  }

  [[gnu::noinline]] void record_uniform() {
    const Access& access = visit_.access;
    if (access.lanes == kAllLanes && !is_store() && !classes_conflict(site_.access_class, site_.access_class, true)) {
      return record(stamp_ | kWholeWarp, 1, access.address, site_.bytes);
    }
    for (const unsigned lane : EachLane{visit_.judge.reach() == Distance::thread ? witnesses() : access.lanes}) {
      record(stamp_ + lane, 1, access.address, site_.bytes);
    }
  }

  /// Where lanes cannot synchronise, two stand for all that do the same.
  LaneMask witnesses() const {
    const Access& access = visit_.access;
    const unsigned first = first_lane(access.lanes);
    const LaneMask ends = lane_bit(first) | std::bit_floor(access.lanes);
    if (!is_store()) return ends;
    for (const unsigned lane : EachLane{access.lanes & ~ends}) {
      if (!are_equal(access.value_of(lane), access.value_of(first), site_.bytes)) return ends | lane_bit(lane);
    }
    return ends;
  }

  /// A run for each page.
  void record_evenly_spaced(LaneMask lanes, uint32_t stride) {
    while (lanes != 0) {
      const unsigned lane = first_lane(lanes);
      const uint64_t address = visit_.access.address_of(lane);
      const unsigned room = kPageBytes - address % kPageBytes;
      LaneMask elements = lanes >> lane;
      if ((std::bit_width(elements) - 1) * stride >= room) elements &= lane_bit((room + stride - 1) / stride) - 1;
      record(stamp_ + lane, elements, address, stride);
      lanes &= ~(elements << lane);
    }
  }

  [[gnu::noinline]] void record(Stamp first, LaneMask elements, uint64_t address, uint32_t stride) {
    const Access& access = visit_.access;
    if (elements == 1 && visit_.judge.tally().is_spent(site_.index, location_of(access.object, address)) &&
        are_equal(access.value_of(StampLayout::lane(first)), access.memory_at(address), site_.bytes)) {
      return;
    }
    record_inline(first, elements, address, stride);
  }

  Run run_of(Stamp first, LaneMask elements, uint64_t address, uint32_t stride) const {
    const unsigned count = std::bit_width(elements);
    return {first,
            static_cast<uint16_t>(address % kPageBytes),
            static_cast<uint16_t>(count),
            static_cast<uint16_t>(count == 1 ? site_.bytes : stride),
            site_.bytes,
            site_.access_class,
            kAllLanes >> (kWarpSize - count) & ~elements};
  }

  [[gnu::always_inline]] void record_inline(Stamp first, LaneMask elements, uint64_t address, uint32_t stride) {
    const Run run = run_of(first, elements, address, stride);
    if (address - run.begin != visit_.page_address) turn_to(pages_.at(address, visit_.arena), address);
    if (Pages::kLocked && !locked_ && !is_store() && page_->is_settled(run)) return;
    lock();
    page_->record(run, visit_);
    if (is_store()) store(StampLayout::lane(first), elements, address, stride);
  }

  [[gnu::always_inline]] void store(unsigned lane, LaneMask elements, uint64_t address, uint32_t stride) const {
    const Access& access = visit_.access;
    std::byte* to = access.memory_at(address);
    const std::byte* from = access.value_of(lane);
    const uint32_t bytes = site_.bytes, value_stride = access.value_stride;
    const uint32_t all_bytes = std::bit_width(elements) * bytes;
    if ((elements & (elements + 1)) == 0 && stride == bytes && value_stride == bytes && all_bytes % 32 == 0)
      return copy_in_blocks(to, from, all_bytes);
    for (const unsigned i : EachLane{elements}) copy_element(to + i * stride, from + i * value_stride, bytes);
  }

  void turn_to(Page& page, uint64_t address) {
    if (&page == page_) return;
    release();
    page_ = &page;
    visit_.page_address = address - address % kPageBytes;
  }

  void lock() {
    if (Pages::kLocked && !std::exchange(locked_, true)) page_->lock();
  }

  void release() {
    if (Pages::kLocked && std::exchange(locked_, false)) page_->unlock();
  }

  Pages& pages_;
  Visit visit_;
  const Site& site_;
  Stamp stamp_;
  Page* page_ = nullptr;
  bool locked_ = false;
};

}  // namespace warpsan::races
