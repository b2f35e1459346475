#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "streams/page_bytes.h"

namespace warpsan::streams {

/// How work uses bytes. Two uses race if one writes, unless both are atomic or one is a poll.
enum class Use : uint8_t {
  read,
  write,
  atomic_read,   ///< Also a volatile one.
  atomic_write,  ///< Also a volatile store, and an atomic update.
  signal,        ///< An atomic write that the host may poll.
  poll,          ///< A read that waits for a write, and so comes after the work that makes it.
};

constexpr bool writes(Use use) { return use == Use::write || use == Use::atomic_write || use == Use::signal; }

constexpr bool can_race(Use a, Use b) {
  const auto is_plain = [](Use use) { return use == Use::read || use == Use::write; };
  return (writes(a) || writes(b)) && (is_plain(a) || is_plain(b)) && a != Use::poll && b != Use::poll;
}

/// A set of addresses in one object. A single run of bytes takes no memory.
class Footprint {
 public:
  explicit Footprint(uint64_t lowest_address) : first_page_(lowest_address / kPage) {}

  /// The range is not empty.
  void add(Range range) {
    if (range.begin > run_.end || range.end < run_.begin) {
      start_run(range);
      return;
    }
    run_ = {std::min(run_.begin, range.begin), std::max(run_.end, range.end)};
  }

  /// Quicker for a short range that is unlikely to adjoin the last.
  void add_scattered(Range range) {
    const uint64_t page = range.begin / kPage - first_page_;
    const Range part{range.begin % kPage, range.begin % kPage + range.size()};
    const bool has_group = page / kGroupPages < groups_.size() && groups_[page / kGroupPages];
    if (!has_group || part.end > kPage) {
      add(range);
      return;
    }
    (*groups_[page / kGroupPages])[page % kGroupPages].add(part);
  }

  /// Visits each page that has any bytes, by its number, in rising order.
  void for_each_page(const std::function<void(uint64_t, const PageBytes&)>& visit);

 private:
  static constexpr uint64_t kGroupPages = 64;
  using Group = std::array<PageBytes, kGroupPages>;

  void start_run(Range range);

  Range run_;  ///< The latest bytes, which are not in `groups_` yet.
  uint64_t first_page_;
  std::vector<std::unique_ptr<Group>> groups_;
};

/// The addresses that are in a page, as offsets from its start.
inline Range part_in(Range range, uint64_t page) {
  const Range part = range.within({page * kPage, (page + 1) * kPage});
  return {part.begin - page * kPage, part.end - page * kPage};
}

/// Calls `visit(page, part)` for each page that the range touches.
void split_into_pages(Range range, auto visit) {
  if (range.empty()) return;
  for (uint64_t page = range.begin / kPage; page * kPage < range.end; ++page) visit(page, part_in(range, page));
}

}  // namespace warpsan::streams
