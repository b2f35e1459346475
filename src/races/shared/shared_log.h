// What a block has done in shared memory since its last barrier.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <vector>

#include "races/access.h"
#include "races/stamp.h"

namespace warpsan::races {

/// Holds nothing that names the block or the time of the barrier, so intervals that behave alike have equal logs.
class SharedLog {
 public:
  /// An access, followed by its offsets if they are irregular; or a __syncwarp.
  struct Entry {
    static constexpr uint32_t kSyncWarp = (1U << 27) - 1;
    static constexpr uint32_t kIrregular = (1U << 12) - 1;

    uint32_t warp : 5, site : 27;
    LaneMask lanes;
    uint32_t address : 20, stride : 12;
    Time ticks;

    const uint32_t* offsets() const { return reinterpret_cast<const uint32_t*>(this + 1); }
    const Entry* next() const { return this + (stride == kIrregular ? 1 + kOffsetEntries : 1); }
  };

  static constexpr uint32_t kMostSharedBytes = 1U << 20;

  bool empty() const { return used_ == 0; }
  /// An interval with no end in sight is better checked as it goes.
  bool is_full() const { return used_ > kMostEntries; }
  ClassSet classes() const { return classes_; }
  unsigned narrowest_bytes() const { return sizes_ != 0 ? sizes_ & -sizes_ : sizeof(uint32_t); }
  bool has_sync_warp() const { return has_sync_warp_; }
  const Entry* begin() const { return entries_.data(); }
  const Entry* end() const { return entries_.data() + used_; }
  uint64_t hash(uint64_t seed) const;

  void clear() {
    used_ = values_used_ = 0;
    classes_ = sizes_ = 0;
    has_sync_warp_ = false;
  }

  /// For any one entry.
  bool has_room() const { return used_ < entry_limit_ && values_used_ < value_limit_; }
  void make_room() {
    if (!has_room()) grow();
  }

  /// There must be room.
  [[gnu::always_inline]] void add(const Access& access, Time ticks) {
    const Site& site = *access.site;
    const uint32_t stride = access.stride < Entry::kIrregular ? access.stride : Entry::kIrregular;
    Entry* entry = entries_.data() + used_;
    *entry = {access.warp, site.index, access.lanes, static_cast<uint32_t>(access.address), stride, ticks};
    used_ += 1;
    classes_ |= class_bit(site.access_class);
    sizes_ |= site.bytes;
    if (stride == Entry::kIrregular) {
      std::memcpy(static_cast<void*>(entry + 1), access.offsets, kOffsetEntries * sizeof(Entry));
      used_ += kOffsetEntries;
    }
    if (site.operation != Operation::store) return;
    std::byte* values = values_.data() + values_used_;
    values_used_ += size_t{value_stride_of(site)} * kWarpSize;
    if (access.value_stride == 4 && site.bytes <= 4) {
      std::memcpy(values, access.values, size_t{4} * kWarpSize);
    } else {
      copy_values(values, access.values, access.value_stride, site);
    }
  }

  void add_sync_warp(unsigned warp, LaneMask lanes, Time ticks) {
    make_room();
    entries_[used_] = {warp, Entry::kSyncWarp, lanes, 0, 0, ticks};
    used_ += 1;
    has_sync_warp_ = true;
  }

  /// Reads the entries back as accesses, in order.
  class Reader {
   public:
    Reader(const SharedLog& log, const Kernel& kernel) : kernel_(kernel), values_(log.values_.data()) {}
    Access access_of(const Entry& entry);

   private:
    const Kernel& kernel_;
    const std::byte* values_;
  };

 private:
  static constexpr size_t kOffsetEntries = kWarpSize * sizeof(uint32_t) / sizeof(Entry);
  static constexpr size_t kMostEntries = (2 << 20) / sizeof(Entry);

  /// A register's lanes are at least 4 bytes wide.
  static uint32_t value_stride_of(const Site& site) { return std::max<uint32_t>(site.bytes, 4); }
  static void copy_values(std::byte* to, const std::byte* from, uint32_t from_stride, const Site& site);
  void grow();

  std::vector<Entry> entries_;
  size_t used_ = 0, entry_limit_ = 0;
  ClassSet classes_ = 0;
  uint32_t sizes_ = 0;
  bool has_sync_warp_ = false;
  /// What was stored, which differs from block to block and matters only once two stores race.
  std::vector<std::byte> values_;
  size_t values_used_ = 0, value_limit_ = 0;
};

}  // namespace warpsan::races
