// The bytes that work has used, from when it is submitted until the host has waited for it.
//
// As in FastTrack (Flanagan and Freund, 2009), a write takes the place of the uses that it comes after: what would race
// with those races with it. So every piece of work that races is found, though not with every partner, and memory does
// not grow with the number of launches.
#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <span>
#include <vector>

#include "streams/footprint.h"
#include "streams/order.h"

namespace warpsan::streams {

/// The caller's number for a place in the program that uses memory.
using Source = uint32_t;

struct Touch {
  Source source = 0;
  Use use = Use::read;
  Footprint* bytes = nullptr;
};

/// A use by work that is still pending.
struct Pending {
  Use use = Use::read;
  Source source = 0;
  Epoch epoch;
  Range bytes;  ///< The first run of addresses that it shares with what was asked about.
};

struct Race {
  Pending earlier;
  size_t touch = 0;  ///< Which of the later work's.
};

class History {
 public:
  explicit History(Order& order) : order_(order) {}

  /// For the stream's latest work: one race for each touch and earlier source. If it polls what other work writes, or
  /// the other way round, the two have their own way to take turns, and the stream comes after that work from now on.
  std::vector<Race> judge(StreamId stream, std::span<const Touch> touches);
  void remember(Epoch epoch, std::span<const Touch> touches);

  /// Visits the pending uses of any bytes in the range, once for each segment.
  void for_each_pending(Range range, const std::function<void(const Pending&)>& visit) const;
  /// The memory is gone.
  void forget(Range range);
  /// Drops what the host has waited for, and visits the pages that this changes, by their segments.
  void drop_completed(const std::function<void(uint64_t, PageMask)>& changed);

  /// Of these pages of a segment, the ones in which a use of some byte could race.
  PageMask pages_that_can_race(uint64_t segment, PageMask pages, Use use) const;
  bool empty() const { return entries_.empty(); }
  /// How many records are kept.
  size_t size() const;

 private:
  struct Key {
    /// A segment, and the page of it that has all the bytes, if one does. So a use of a few bytes is not compared with
    /// the thousands of others that a segment may have.
    uint64_t place = 0;
    Use use = Use::read;
    StreamId stream = 0;
    Source source = 0;
    uint64_t tick = 0;

    Epoch epoch() const { return {stream, tick}; }
    auto operator<=>(const Key&) const = default;
  };
  using Entries = std::map<Key, SegmentBytes>;

  /// A stream's entries, oldest first. Some have been replaced since.
  struct Log {
    std::list<Key> keys;  ///< Most streams have a few, and even an empty deque takes 600 bytes.
    size_t next_sweep = 0;
  };

  /// Visits the entries whose use `is_wanted` and which may have bytes in this part of a segment, until `visit` gives
  /// false.
  void for_each_near(uint64_t segment, Range part, const auto& is_wanted, const auto& visit) const;
  /// Visits each segment that has entries, with the part of the range that is in it.
  void for_each_used_segment(Range range, const auto& visit) const;
  void for_each_unordered(StreamId stream, const Touch& touch, bool (*is_wanted)(Use, Use), const auto& visit) const;
  void remove(const Key& first, const Key& end, const SegmentBytes& bytes, const auto& is_wanted);
  void replace(const Key& key, const SegmentBytes& bytes);
  void log(const Key& key);

  Order& order_;
  Entries entries_;
  std::vector<Log> logs_;  ///< By stream.
};

}  // namespace warpsan::streams
