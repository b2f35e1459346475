#include "races/async_copies.h"

#include <algorithm>
#include <cstring>
#include <span>

#include "support/align.h"

namespace warpsan::races {

Access AsyncCopies::Copy::of_lanes(LaneMask lanes) const {
  Access access = store.only(lanes);
  access.offsets = offsets.data();
  access.values = values.data();
  access.value_stride = std::max<uint32_t>(store.site->bytes, 4);
  return access;
}

void AsyncCopies::clear() {
  if (in_flight_ != 0) copying_.clear();
  in_flight_ = 0;
  for (Warp& warp : warps_) warp.copies.clear();
  passed_.clear();
}

void AsyncCopies::check(const Access& access) {
  const Stamp stamp = judge_.stamp_of(access);
  const unsigned cells = divide_up(access.site->bytes, kCellBytes);
  for (const unsigned lane : EachLane{access.lanes}) {
    const uint64_t address = access.address_of(lane);
    for (unsigned cell = 0; cell < cells; ++cell) {
      const Stamp copy = copying_[address / kCellBytes + cell];
      if (copy == 0) continue;
      judge_.report({copy, stamp + lane, Access::kShared, address + cell * kCellBytes,
                     std::min<uint32_t>(access.site->bytes, kCellBytes)},
                    {.cause = RaceCause::copy_in_flight});
    }
  }
}

void AsyncCopies::mark(const Copy& copy, LaneMask lanes, bool in_flight) {
  for (const unsigned lane : EachLane{lanes}) {
    Stamp* cells = &copying_[(copy.store.address + copy.offsets[lane]) / kCellBytes];
    for (Stamp& cell : std::span(cells, copy.store.site->bytes / kCellBytes)) {
      if (in_flight && cell == 0) ++in_flight_;
      if (in_flight) cell = copy.stamp + lane;
      if (in_flight || cell != copy.stamp + lane) continue;
      cell = 0;
      --in_flight_;
    }
  }
}

void AsyncCopies::issue(const Access& store) {
  copying_.resize(std::max(copying_.size(), divide_up(judge_.launch().shared_bytes, kCellBytes)));
  warps_.resize(kMaxWarps);
  Warp& warp = warps_[store.warp];
  Copy& copy = warp.copies.emplace_back(Copy{store, judge_.stamp_of(store), store.lanes, kNoMbarrier, warp.commits});
  const uint32_t bytes = store.site->bytes;
  for (const unsigned lane : EachLane{store.lanes}) {
    copy.offsets[lane] = static_cast<uint32_t>(store.address_of(lane) - store.address);
    std::memcpy(&copy.values[lane * bytes], store.value_of(lane), bytes);
  }
  shared_.access(store);
  mark(copy, store.lanes, true);
}

void AsyncCopies::commit(unsigned warp, LaneMask lanes) {
  warps_.resize(kMaxWarps);
  for (const unsigned lane : EachLane{lanes}) ++warps_[warp].commits[lane];
}

void AsyncCopies::wait(unsigned warp, LaneMask lanes, uint32_t groups_left) {
  if (warps_.empty()) return;
  Warp& state = warps_[warp];
  for (Copy& copy : state.copies) {
    LaneMask done = 0;
    for (const unsigned lane : EachLane{lanes & copy.open}) {
      done |= state.commits[lane] - copy.groups[lane] > groups_left ? lane_bit(lane) : 0;
    }
    if (done == 0) continue;
    mark(copy, done, false);
    copy.open &= ~done;
    shared_.access(copy.of_lanes(done));
  }
  std::erase_if(state.copies, [](const Copy& copy) { return copy.open == 0; });
}

void AsyncCopies::pass_to(uint64_t mbarrier, unsigned warp, LaneMask lanes) {
  if (warps_.empty()) return;
  for (Copy& copy : warps_[warp].copies) {
    if ((copy.open & lanes) == 0) continue;
    Copy& passed = passed_.emplace_back(copy);
    passed.open &= lanes;
    passed.mbarrier = mbarrier;
    copy.open &= ~lanes;
    shared_.access(passed.of_lanes(passed.open));
  }
  std::erase_if(warps_[warp].copies, [](const Copy& copy) { return copy.open == 0; });
}

void AsyncCopies::land(uint64_t mbarrier) {
  for (const Copy& copy : passed_) {
    if (copy.mbarrier == mbarrier) mark(copy, copy.open, false);
  }
  std::erase_if(passed_, [&](const Copy& copy) { return copy.mbarrier == mbarrier; });
}

}  // namespace warpsan::races
