// Bulk copies and wgmma read shared memory through the async proxy, which sees an ordinary store only after a
// fence.proxy.async. PTX ISA, "Async Proxy".
//
// A fence by any thread of the block or cluster counts for all stores so far, so one in the wrong thread can be missed.
#pragma once

#include <cstdint>
#include <vector>

#include "races/judge.h"

namespace warpsan::races {

class UnfencedStores {
 public:
  explicit UnfencedStores(Judge& judge) : judge_(judge) {}

  /// The blocks of a cluster keep them in one place.
  void join(UnfencedStores& home) { stores_ = &home.own_stores_; }
  void clear();

  void add(const Access& store) { mark(store, judge_.stamp_of(store)); }
  /// An asynchronous copy takes the place of what was there.
  void overwrite(const Access& copy) { mark(copy, 0); }
  void fence() { ++stores_->fences; }
  void check(const Access& read, bool is_error);

 private:
  static constexpr unsigned kCellBytes = 4;

  struct Cell {
    Stamp store = 0;
    uint64_t fences = 0;  ///< Before the store.
  };

  struct Stores {
    std::vector<Cell> cells;
    uint64_t fences = 1;
  };

  void mark(const Access& access, Stamp stamp);

  Judge& judge_;
  Stores own_stores_;
  Stores* stores_ = &own_stores_;
};

}  // namespace warpsan::races
