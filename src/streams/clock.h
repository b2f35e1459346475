// Vector clocks over streams, made to be copied: a copy shares its tree with the original, so thousands of streams that
// wait for the same work cost no more than one.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

namespace warpsan::streams {

using StreamId = uint32_t;

/// A stream's work between two points that something else can wait for. Ticks start at 1.
struct Epoch {
  StreamId stream = 0;
  uint64_t tick = 0;

  auto operator<=>(const Epoch&) const = default;
};

/// An epoch, and all that comes before it. The default clock is before all work.
class Clock {
 public:
  Clock() = default;
  explicit Clock(Epoch now) : now_(now) {}

  Epoch now() const { return now_; }
  bool covers(Epoch epoch) const;

  void tick() { ++now_.tick; }
  /// Comes after `other` from now on. No copy of this clock may have been made since the last tick.
  void join(const Clock& other);
  /// With the same past, for an earlier epoch of the stream.
  Clock rewound(uint64_t tick) const;

  /// Visits the clock's epochs, apart from those in a part of the tree that an earlier call has been through.
  void visit_once(const std::function<void(Epoch)>& visit) const;

 private:
  struct Node;
  using Tree = std::shared_ptr<const Node>;

  static Tree raised(const Tree& tree, uint64_t path, Epoch epoch);
  static Tree merged(const Tree& left, const Tree& right);
  static void visit_once(const Tree& tree, uint64_t path, uint64_t place, const std::function<void(Epoch)>& visit);

  Epoch now_;
  Tree past_;
  Epoch witness_;  ///< A clock that covers this covers all of `past_`.
};

}  // namespace warpsan::streams
