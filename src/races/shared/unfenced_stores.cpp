#include "races/shared/unfenced_stores.h"

#include <algorithm>

#include "support/align.h"

namespace warpsan::races {

void UnfencedStores::clear() {
  stores_ = &own_stores_;
  fence();
}

void UnfencedStores::mark(const Access& access, Stamp stamp) {
  auto& [cells, fences] = *stores_;
  cells.resize(std::max<size_t>(cells.size(), divide_up(judge_.launch().shared_bytes, kCellBytes)));
  for (const unsigned lane : EachLane{access.lanes}) {
    std::fill_n(&cells[access.address_of(lane) / kCellBytes], divide_up(access.site->bytes, kCellBytes),
                stamp != 0 ? Cell{stamp + lane, fences} : Cell{});
  }
}

void UnfencedStores::check(const Access& read, bool is_error) {
  auto& [cells, fences] = *stores_;
  const Stamp stamp = judge_.stamp_of(read);
  for (const unsigned lane : EachLane{read.lanes}) {
    const uint64_t first = read.address_of(lane) / kCellBytes;
    const uint64_t end = std::min<uint64_t>(first + divide_up(read.site->bytes, kCellBytes), cells.size());
    for (uint64_t cell = first; cell < end; ++cell) {
      if (cells[cell].fences != fences) continue;
      judge_.report({cells[cell].store, stamp + lane, Access::kShared, cell * kCellBytes, kCellBytes},
                    {.cause = RaceCause::missing_proxy_fence, .is_error = is_error});
      cells[cell] = {};
    }
  }
}

}  // namespace warpsan::races
