// Cuts a warp's access into runs, and records each in its page.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "races/page.h"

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
      record_inline(stamp_, kWarpSize, access.address, site_.bytes);
    } else if (access.stride == 0) {
      record_uniform();
    } else {
      record_in_pieces();
    }
  }

 private:
  static constexpr unsigned kFewestScatteredRuns = 12;

  [[gnu::noinline]] void record_in_pieces() {
    const Access& access = visit_.access;
    const bool irregular = access.stride == Access::kIrregular;
    LaneMask following = irregular ? access.adjoining_lanes() : access.lanes & access.lanes << 1;
    if (!irregular && access.stride >= kPageBytes) following = 0;
    const LaneMask firsts = access.lanes & ~following;
    visit_.is_scattered = count_lanes(firsts) >= kFewestScatteredRuns;
    if (Pages::kLocked && visit_.is_scattered) prefetch(firsts);
    for (const unsigned lane : EachLane{firsts}) {
      const unsigned count = 1 + std::countr_one(following >> lane >> 1);
      record_lanes(lane, count, access.address_of(lane), irregular ? site_.bytes : access.stride);
    }
  }

  /// Taking a lock waits for every cache miss before it, so the misses of all lanes are started together.
  void prefetch(LaneMask lanes) {
    const Access& access = visit_.access;
    std::array<const Page*, kWarpSize> pages;
    for (const unsigned lane : EachLane{lanes}) {
      const uint64_t address = access.address_of(lane);
      pages[lane] = &pages_.at(address, visit_.arena);
      __builtin_prefetch(pages[lane]);
      if (site_.operation == Operation::store) __builtin_prefetch(access.memory + (address - access.address), 1);
    }
    for (const unsigned lane : EachLane{lanes}) pages[lane]->prefetch(access.address_of(lane) % kPageBytes);
  }

  [[gnu::noinline]] void record_uniform() {
    const Access& access = visit_.access;
    const bool stores = site_.operation == Operation::store;
    if (access.lanes == kAllLanes && !stores && !classes_conflict(site_.access_class, site_.access_class, true)) {
      return record(stamp_ | kWholeWarp, 1, access.address, site_.bytes);
    }
    for (const unsigned lane : EachLane{visit_.judge.reach() == Distance::thread ? witnesses(stores) : access.lanes}) {
      record(stamp_ + lane, 1, access.address, site_.bytes);
    }
  }

  /// Where lanes cannot synchronise, two stand for all that do the same.
  LaneMask witnesses(bool stores) const {
    const Access& access = visit_.access;
    const unsigned first = first_lane(access.lanes);
    const LaneMask ends = lane_bit(first) | std::bit_floor(access.lanes);
    if (!stores) return ends;
    for (const unsigned lane : EachLane{access.lanes & ~ends}) {
      if (std::memcmp(access.value_of(lane), access.value_of(first), site_.bytes) != 0) return ends | lane_bit(lane);
    }
    return ends;
  }

  void record_lanes(unsigned lane, unsigned count, uint64_t address, uint32_t stride) {
    while (true) {
      const unsigned room = kPageBytes - address % kPageBytes;
      if (uint64_t{count - 1} * stride < room) return record(stamp_ + lane, count, address, stride);
      const unsigned fitting = stride >= room ? 1 : (room + stride - 1) / stride;
      record(stamp_ + lane, fitting, address, stride);
      lane += fitting;
      count -= fitting;
      address += uint64_t{fitting} * stride;
    }
  }

  [[gnu::noinline]] void record(Stamp first, unsigned count, uint64_t address, uint32_t stride) {
    const Access& access = visit_.access;
    if (count != 1 || !visit_.judge.tally().is_spent(site_.index, location_of(access.object, address))) {
      record_inline(first, count, address, stride);
    } else if (site_.operation == Operation::store) {
      std::memcpy(access.memory + (address - access.address), access.value_of(StampLayout::lane(first)), site_.bytes);
    }
  }

  [[gnu::always_inline]] void record_inline(Stamp first, unsigned count, uint64_t address, uint32_t stride) {
    const Run run{first,
                  static_cast<uint16_t>(address % kPageBytes),
                  static_cast<uint16_t>(count),
                  static_cast<uint16_t>(count == 1 ? site_.bytes : stride),
                  site_.bytes,
                  site_.access_class};
    if (address - run.begin != visit_.page_address) {
      release();
      visit_.page_address = address - run.begin;
      page_ = &pages_.at(address, visit_.arena);
    }
    const bool stores = site_.operation == Operation::store;
    if (Pages::kLocked && !locked_) {
      if (!stores && page_->is_settled(run)) return;
      page_->lock();
      locked_ = true;
    }
    page_->record(run, visit_);
    if (stores) store(run, address);
  }

  [[gnu::always_inline]] void store(const Run& run, uint64_t address) const {
    const Access& access = visit_.access;
    std::byte* to = access.memory + (address - access.address);
    const std::byte* from = access.value_of(StampLayout::lane(run.first));
    if (run.count == kWarpSize && run.stride == run.bytes && access.value_stride == run.bytes) {
      copy_in_blocks(to, from, kWarpSize * run.bytes);
    } else {
      store_elements(to, from, run);
    }
  }

  [[gnu::noinline]] void store_elements(std::byte* to, const std::byte* from, Run run) const {
    const Access& access = visit_.access;
    if (run.stride == run.bytes && access.value_stride == run.bytes && run.count * run.bytes % 32 == 0) {
      return copy_in_blocks(to, from, run.count * run.bytes);
    }
    switch (run.bytes) {
      case 1:
        return copy_elements<1>(to, from, run);
      case 2:
        return copy_elements<2>(to, from, run);
      case 4:
        return copy_elements<4>(to, from, run);
      case 8:
        return copy_elements<8>(to, from, run);
      case 16:
        return copy_elements<16>(to, from, run);
      default:
        return copy_elements<32>(to, from, run);
    }
  }

  template <size_t kBytes>
  void copy_elements(std::byte* to, const std::byte* from, Run run) const {
    const uint32_t value_stride = visit_.access.value_stride;
    for (unsigned i = 0; i < run.count; ++i) std::memcpy(to + i * run.stride, from + i * value_stride, kBytes);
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
