#include "races/shared/async_copies.h"

#include <algorithm>
#include <cstring>
#include <span>

#include "support/align.h"

namespace warpsan::races {

bool AsyncCopies::Copy::is_continued_by(const Access& next) const {
  if (next.site != access.site || next.lanes != open || open != access.lanes) return false;
  const uint64_t end = access.address + uint64_t{pieces} * access.site->bytes;
  for (const unsigned lane : EachLane{open}) {
    if (next.address_of(lane) != end + offsets[lane]) return false;
  }
  return true;
}

AsyncCopies::Line& AsyncCopies::line_of(unsigned warp, Queue queue) {
  lines_.resize(size_t{kMaxWarps} * kQueues);
  return lines_[queue * kMaxWarps + warp];
}

void AsyncCopies::clear() {
  if (own_flights_.count != 0) own_flights_ = {};
  own_flights_.passed.clear();
  flights_ = &own_flights_;
  for (Line& line : lines_) line.copies.clear();
}

void AsyncCopies::check(const Access& access) { check(access, true); }

void AsyncCopies::check(const Access& access, bool against_writers) {
  const Stamp stamp = judge_.stamp_of(access);
  const unsigned cells = divide_up(access.site->bytes, kCellBytes);
  const auto& [count, writers, readers, passed] = *flights_;
  const bool against_readers = access.site->writes() && !readers.empty();
  against_writers &= !writers.empty();
  if ((!against_writers && !against_readers) || judge_.tally().passes_over(access)) return;
  for (const unsigned lane : EachLane{access.lanes}) {
    const uint64_t address = access.address_of(lane);
    for (unsigned i = 0; i < cells; ++i) {
      const uint64_t cell = address / kCellBytes + i;
      Stamp other = against_writers ? writers[cell] : 0;
      if (against_readers && readers[cell].count != 0) other = readers[cell].latest;
      if (other == 0) continue;
      judge_.report({other, stamp + lane, Access::kShared, address + i * kCellBytes,
                     std::min<uint32_t>(access.site->bytes, kCellBytes)},
                    {.cause = RaceCause::copy_in_flight});
    }
  }
}

void AsyncCopies::take_off(const Access& access, Stamp stamp) {
  auto& [count, writers, readers, passed] = *flights_;
  const bool writes = access.site->writes();
  const size_t all_cells = divide_up(judge_.launch().shared_bytes, kCellBytes);
  if (writes || !writers.empty()) writers.resize(std::max(writers.size(), all_cells));
  if (!writes || !readers.empty()) readers.resize(std::max(readers.size(), all_cells));
  for (const unsigned lane : EachLane{access.lanes}) {
    const uint64_t first = access.address_of(lane) / kCellBytes;
    for (uint64_t cell = first; cell < first + divide_up(access.site->bytes, kCellBytes); ++cell) {
      if (!writes) readers[cell] = {stamp + lane, readers[cell].count + 1};
      if (!writes || std::exchange(writers[cell], stamp + lane) == 0) ++count;
    }
  }
}

void AsyncCopies::touch_down(const Copy& copy, LaneMask lanes) {
  auto& [count, writers, readers, passed] = *flights_;
  const Site& site = *copy.access.site;
  for (const unsigned lane : EachLane{lanes}) {
    const uint64_t first = (copy.access.address + copy.offsets[lane]) / kCellBytes;
    for (uint64_t cell = first; cell < first + divide_up(uint64_t{copy.pieces} * site.bytes, kCellBytes); ++cell) {
      if (!site.writes()) {
        --readers[cell].count;
        --count;
      } else if (writers[cell] == copy.stamp + lane) {
        writers[cell] = 0;
        --count;
      }
    }
  }
}

void AsyncCopies::record_again(const Copy& copy, LaneMask lanes) {
  Access access = copy.access.only(lanes);
  access.offsets = copy.offsets.data();
  access.values = copy.values.data();
  access.value_stride = std::max<uint32_t>(access.site->bytes, 4);
  for (uint32_t piece = 0; piece < copy.pieces; ++piece, access.address += access.site->bytes) shared_.access(access);
}

void AsyncCopies::issue(const Access& access, Queue queue) {
  const Stamp stamp = judge_.stamp_of(access);
  const uint32_t bytes = access.site->bytes;
  auto& [commits, copies] = line_of(access.warp, queue);
  if (queue != 0 && bytes % kCellBytes == 0 && !copies.empty() && copies.back().stamp == stamp &&
      copies.back().is_continued_by(access) && copies.back().groups == commits) {
    ++copies.back().pieces;
  } else {
    Copy& copy = copies.emplace_back(Copy{access, stamp, access.lanes, kNoMbarrier, commits});
    for (const unsigned lane : EachLane{access.lanes}) {
      copy.offsets[lane] = static_cast<uint32_t>(access.address_of(lane) - access.address);
      if (access.site->writes()) std::memcpy(&copy.values[lane * bytes], access.value_of(lane), bytes);
    }
  }
  // Two copies to one place are judged as plain stores are.
  if (any_in_flight()) check(access, !access.site->writes());
  shared_.access(access);
  take_off(access, stamp);
}

void AsyncCopies::commit(unsigned warp, LaneMask lanes, Queue queue) {
  Line& line = line_of(warp, queue);
  for (const unsigned lane : EachLane{lanes}) ++line.commits[lane];
}

void AsyncCopies::wait(unsigned warp, LaneMask lanes, uint32_t groups_left, Queue queue) {
  Line& line = line_of(warp, queue);
  for (Copy& copy : line.copies) {
    LaneMask done = 0;
    for (const unsigned lane : EachLane{lanes & copy.open}) {
      done |= line.commits[lane] - copy.groups[lane] > groups_left ? lane_bit(lane) : 0;
    }
    if (done == 0) continue;
    touch_down(copy, done);
    copy.open &= ~done;
    record_again(copy, done);
  }
  std::erase_if(line.copies, [](const Copy& copy) { return copy.open == 0; });
}

void AsyncCopies::pass_to(uint64_t mbarrier, unsigned warp, LaneMask lanes, Queue queue) {
  std::vector<Copy>& copies = line_of(warp, queue).copies;
  for (Copy& copy : copies) {
    if ((copy.open & lanes) == 0) continue;
    Copy& passed = flights_->passed.emplace_back(copy);
    passed.open &= lanes;
    passed.mbarrier = mbarrier;
    copy.open &= ~lanes;
    // The others are passed on as soon as they are issued.
    if (queue == 0) record_again(passed, passed.open);
  }
  std::erase_if(copies, [](const Copy& copy) { return copy.open == 0; });
}

void AsyncCopies::land(uint64_t mbarrier) {
  for (const Copy& copy : flights_->passed) {
    if (copy.mbarrier == mbarrier) touch_down(copy, copy.open);
  }
  std::erase_if(flights_->passed, [&](const Copy& copy) { return copy.mbarrier == mbarrier; });
}

}  // namespace warpsan::races
