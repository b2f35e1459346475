#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>

namespace warpsan::streams {

inline constexpr uint64_t kPage = 4096;

/// From `begin` up to `end`.
struct Range {
  uint64_t begin = 0, end = 0;

  bool empty() const { return begin >= end; }
  uint64_t size() const { return end - begin; }
  Range within(Range other) const { return {std::max(begin, other.begin), std::min(end, other.end)}; }
  /// The least range that holds both.
  Range hull(Range other) const {
    if (empty() || other.empty()) return empty() ? other : *this;
    return {std::min(begin, other.begin), std::max(end, other.end)};
  }
  bool operator==(const Range&) const = default;
};

/// A set of the bytes of one page: a range for as long as that is exact, and then a bitmap.
class PageBytes {
 public:
  static constexpr uint64_t kWordBits = 64;

  PageBytes() = default;
  explicit PageBytes(Range range) : begin_(range.begin), end_(range.end) {}

  bool empty() const { return begin_ == end_; }
  Range hull() const { return {begin_, end_}; }

  /// The range is not empty.
  void add(Range range) {
    const uint64_t first_bit = range.begin % kWordBits;
    if (bits_ && first_bit + range.size() <= kWordBits) {
      (*bits_)[range.begin / kWordBits] |= ~uint64_t{0} >> (kWordBits - range.size()) << first_bit;
    } else if (bits_ || empty() || range.begin > end_ || range.end < begin_) {
      add_apart(range);
    }
    begin_ = std::min<uint64_t>(begin_, range.begin);
    end_ = std::max<uint64_t>(end_, range.end);
  }
  void add(const PageBytes& other);
  void remove(const PageBytes& other);

  /// The first run of bytes that are in both sets; empty if there is none.
  Range first_overlap(const PageBytes& other) const;

 private:
  using Bits = std::array<uint64_t, kPage / kWordBits>;

  void add_apart(Range range);
  uint64_t word(unsigned index) const;
  Bits& bits();
  /// Fits the hull to the bitmap, and drops a bitmap that has no gaps.
  void tighten();

  uint16_t begin_ = 0, end_ = 0;
  std::unique_ptr<Bits> bits_;
};

}  // namespace warpsan::streams
