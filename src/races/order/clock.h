// A vector clock over all the threads of a launch, at a cost that follows what has changed.
//
// It is an immutable Patricia tree (Okasaki and Gill, "Fast Mergeable Integer Maps") with a leaf for each block or warp
// that it knows of. Clocks that derive from one another share their subtrees, and a join skips what is shared: passing
// a ticket through n blocks costs n log n in all.
#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "races/stamp.h"

namespace warpsan::races {

/// For each lane of a warp, a bound: its accesses before that time are known.
using LaneTimes = std::array<Time, kWarpSize>;

class Clock {
 public:
  struct Node;

  Clock() = default;
  /// Knows what any thread of `block` did before `bound`.
  static Clock of_block(uint64_t block, Time bound);
  static Clock of_warp(uint64_t block, unsigned warp, const LaneTimes& bounds);

  bool empty() const { return root_ == nullptr; }
  bool covers(const Moment& access) const;
  void join(const Clock& other) {
    if (other.root_ != nullptr && other.root_ != root_) join_different(other);
  }
  /// True only for equal clocks, though not for all of them.
  bool operator==(const Clock&) const = default;

 private:
  explicit Clock(std::shared_ptr<const Node> root) : root_(std::move(root)) {}
  void join_different(const Clock& other);

  std::shared_ptr<const Node> root_;
};

}  // namespace warpsan::races
