#pragma once

#include <cstdint>
#include <span>

#include "races/judge.h"
#include "races/shadow/arena.h"

namespace warpsan::races {

/// Unordered stamps of one class on one cell: the latest of each thread, in a hash table that follows this header.
///
/// It is the one place where history can be lost. Past kMostBytes, or once a launch's crowds take kLaunchBytes, a new
/// stamp replaces an old one.
class Crowd {
 public:
  static constexpr size_t kMostBytes = 256 << 10;
  static constexpr int64_t kLaunchBytes = 64 << 20;

  /// A cell holds a crowd as its address with the top bit set, which no stamp has.
  static bool is_in(Stamp cell) { return cell >= kTag; }
  static Crowd& in(Stamp cell) { return *reinterpret_cast<Crowd*>(cell - kTag); }

  /// These return the value for a cell.
  static Stamp create(AccessClass access_class, Judge& judge, Arena& arena);
  Stamp add(Stamp stamp, Judge& judge, Arena& arena);
  Stamp clone(Judge& judge, Arena& arena) const;
  void destroy(Judge& judge, Arena& arena);

  AccessClass access_class() const { return class_; }
  /// With zeros among them.
  std::span<const Stamp> stamps() const { return {reinterpret_cast<const Stamp*>(this + 1), capacity()}; }
  /// A member from another block than that of `stamp`, or 0.
  Stamp stranger_to(Stamp stamp, const StampLayout& layout) const;
  /// The worst relation of `later` to any member.
  Relation compare(Stamp later, Judge& judge, const Access& access, uint64_t address, uint32_t bytes);

 private:
  static constexpr Stamp kTag = Stamp{1} << 63;

  static Crowd& allocate(size_t bytes, AccessClass access_class, Judge& judge, Arena& arena);
  Stamp as_cell() const { return reinterpret_cast<Stamp>(this) + kTag; }
  size_t capacity() const { return (bytes_ - sizeof(Crowd)) / sizeof(Stamp); }
  bool is_full() const { return count_ >= capacity() * 3 / 4; }
  void insert(Stamp stamp, const StampLayout& layout);

  uint32_t bytes_;
  uint16_t count_;
  AccessClass class_;
  Stamp founder_;   ///< The first member.
  Stamp stranger_;  ///< The first member from another block, or 0.
  Stamp passed_;    ///< A block and the time of one of its barriers, which all members are known to precede.
};

}  // namespace warpsan::races
