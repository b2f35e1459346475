#include "races/shared/warp_screen.h"

#include <array>
#include <bit>

#include "races/order/ordering.h"

namespace warpsan::races {

/// A warp, between two of its __syncwarps.
class WarpScreen::Toucher {
 public:
  Toucher(Mark screening, unsigned warp, Mark steps)
      : screening_(screening), warp_(screening + warp * kWarp), steps_(steps) {}

  /// Marks the cells of an access, whose first is `cells[0]`. Says whether all that conflicts with it precedes it.
  bool touch(const Access& access, Cell* cells, unsigned shift) const {
    if (access.site->is_atomic) return touch<&Cell::atomic>(access, cells, shift);
    return access.site->writes() ? touch<&Cell::write>(access, cells, shift) : touch<&Cell::read>(access, cells, shift);
  }

 private:
  Mark mark_of(unsigned lane) const { return warp_ + steps_ + lane; }

  // Which of these holds is as good as random, so they are not branches.
  unsigned is_unordered(Mark mark, unsigned lane) const {
    return unsigned{mark >= screening_} & unsigned{mark - warp_ >= steps_} & unsigned{mark != mark_of(lane)};
  }

  template <Mark Cell::* kKind>
  bool touch(const Access& access, Cell* cells, unsigned shift) const {
    const Toucher self = *this;  // Or it would be read again after each store.
    const Access lanes = access;
    unsigned conflicts = 0;
    for (const unsigned lane : EachLane{lanes.lanes}) {
      Cell& cell = cells[lanes.address_of(lane) >> shift];
      conflicts |= self.is_unordered(cell.write, lane);
      if (kKind != &Cell::read) conflicts |= self.is_unordered(cell.read, lane);
      if (kKind != &Cell::atomic) conflicts |= self.is_unordered(cell.atomic, lane);
      const Mark old = cell.*kKind;
      const Mark several = old - self.warp_ < kWarp ? self.mark_of(kWarpSize) : self.screening_ + kMaxWarps * kWarp;
      cell.*kKind = self.is_unordered(old, lane) != 0 ? several : self.mark_of(lane);
    }
    return conflicts == 0;
  }

  Mark screening_, warp_, steps_;
};

bool WarpScreen::orders_all_conflicts(const SharedLog& log, const Kernel& kernel, uint32_t shared_bytes) {
  const unsigned shift = std::countr_zero(log.narrowest_bytes());
  screening_ += kScreening;
  if (screening_ == 0) {
    cells_.clear();
    screening_ = kScreening;
  }
  if (cells_.size() < shared_bytes >> shift) cells_.resize(shared_bytes >> shift);
  std::array<Mark, kMaxWarps> steps{};
  SharedLog::Reader reader(log, kernel);
  for (const SharedLog::Entry* entry = log.begin(); entry != log.end(); entry = entry->next()) {
    Mark& own_steps = steps[entry->warp];
    if (entry->site == SharedLog::Entry::kSyncWarp) {
      if (entry->lanes == kAllLanes && own_steps + kStep < kWarp) own_steps += kStep;
      continue;
    }
    const Access access = reader.access_of(*entry);
    const Toucher toucher(screening_, entry->warp, own_steps);
    for (unsigned part = 0; part < unsigned{access.site->bytes} >> shift; ++part) {
      if (!toucher.touch(access, cells_.data() + part, shift)) return false;
    }
  }
  return true;
}

}  // namespace warpsan::races
