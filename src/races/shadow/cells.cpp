#include "races/shadow/cells.h"

#include <algorithm>
#include <bit>

#include "races/shadow/crowd.h"

namespace warpsan::races {

/// The stamps of one cell, and a new one that is to join them. They fill the planes from the bottom, with no gaps.
class Cells::Column {
 public:
  Column(Cells& cells, unsigned cell, Stamp stamp, AccessClass access_class, const Visit& visit)
      : cells_(cells), cell_(cell), stamp_(stamp), class_(access_class), visit_(visit), layout_(visit.judge.layout()) {
    while (height_ < cells.plane_count_ && at(height_) != 0) ++height_;
  }

  /// True if nothing in the column conflicts with the new stamp, or all that does precedes it.
  bool check() {
    const uint64_t address = visit_.page_address + (cell_ << cells_.shift_);
    const uint32_t bytes = 1U << cells_.shift_;
    bool all_ordered = true;
    for (unsigned i = height_; i-- > 0;) {
      const Stamp old = at(i);
      if ((kConflictsAnywhere[class_] & class_bit(class_at(i))) == 0) continue;
      const Relation relation = Crowd::is_in(old)
                                    ? Crowd::in(old).compare(stamp_, visit_.judge, visit_.access, address, bytes)
                                    : visit_.judge.compare(old, stamp_, visit_.access, address, bytes);
      all_ordered &= relation == Relation::ordered;
      if (class_ == kPlainWrite && (relation == Relation::ordered || relation == Relation::reported)) remove(i);
    }
    return all_ordered;
  }

  /// True if the column now has stamps of this class from two blocks, and no block can be ordered after another.
  bool add() {
    std::array<unsigned, 2> peers{};
    unsigned peer_count = 0;
    for (unsigned i = height_; i-- > 0;) {
      if (!Crowd::is_in(at(i)) && is_replaced(at(i), class_at(i))) remove(i);
    }
    for (unsigned i = 0; i < height_; ++i) {
      if (class_at(i) == class_) peers[peer_count++] = i;
    }
    if (peer_count == 2) return join_pair(peers[0], peers[1]);
    if (peer_count == 1 && Crowd::is_in(at(peers[0]))) return join_crowd(peers[0]);
    push(stamp_);
    return peer_count == 1 && separates_blocks(at(peers[0]), stamp_);
  }

 private:
  Stamp& at(unsigned plane) const { return cells_.planes_[plane][cell_]; }
  AccessClass class_at(unsigned plane) const {
    return Crowd::is_in(at(plane)) ? Crowd::in(at(plane)).access_class() : visit_.judge.class_of(at(plane));
  }

  void push(Stamp value) {
    if (height_ == cells_.plane_count_) cells_.add_plane(visit_.arena);
    at(height_++) = value;
  }

  void remove(unsigned plane) {
    if (Crowd::is_in(at(plane))) Crowd::in(at(plane)).destroy(visit_.judge, visit_.arena);
    at(plane) = at(--height_);
    at(height_) = 0;
  }

  bool is_replaced(Stamp old, AccessClass old_class) const {
    if (class_ != old_class && class_ != kPlainWrite) return false;
    const Distance distance = layout_.distance(old, stamp_);
    const bool same_threads =
        distance == Distance::thread || (distance == Distance::warp && (stamp_ & kWholeWarp) != 0);
    if (same_threads) return layout_.time(old) <= layout_.time(stamp_);
    return distance != Distance::device && visit_.judge.is_behind_barrier(old) &&
           !visit_.judge.is_behind_barrier(stamp_);
  }

  bool separates_blocks(Stamp a, Stamp b) const {
    return visit_.judge.reach() < Distance::device && layout_.distance(a, b) == Distance::device;
  }

  /// Whether every later access that `other` does not precede is also not preceded by one of `old` and the new stamp.
  bool stand_for(Stamp old, Stamp other) const {
    const Distance distance = layout_.distance(old, stamp_);
    if (distance <= visit_.judge.reach()) return false;
    if (distance == Distance::device) return true;
    if (layout_.distance(other, stamp_) == Distance::device) return false;
    const auto is_current = [&](Stamp stamp) {
      return layout_.block(stamp) == visit_.judge.order().block() && !visit_.judge.is_behind_barrier(stamp);
    };
    const Time time = layout_.time(stamp_);
    return (is_current(old) && is_current(stamp_)) || (layout_.time(old) == time && layout_.time(other) <= time);
  }

  bool join_pair(unsigned lower, unsigned upper) {
    if (separates_blocks(at(lower), at(upper))) return true;
    for (const auto& [kept, replaced] : {std::pair(lower, upper), std::pair(upper, lower)}) {
      if (!stand_for(at(kept), at(replaced))) continue;
      at(replaced) = stamp_;
      return separates_blocks(at(kept), stamp_);
    }
    Stamp crowd = Crowd::create(class_, visit_.judge, visit_.arena);
    for (const Stamp member : {at(lower), at(upper), stamp_}) {
      crowd = Crowd::in(crowd).add(member, visit_.judge, visit_.arena);
    }
    at(lower) = crowd;
    remove(upper);
    return false;
  }

  bool join_crowd(unsigned plane) {
    Crowd& crowd = Crowd::in(at(plane));
    const Stamp stranger = crowd.stranger_to(stamp_, layout_);
    if (stranger == 0 || !separates_blocks(stranger, stamp_)) {
      at(plane) = crowd.add(stamp_, visit_.judge, visit_.arena);
      return false;
    }
    remove(plane);
    push(stranger);
    push(stamp_);
    return true;
  }

  Cells& cells_;
  unsigned cell_;
  Stamp stamp_;
  AccessClass class_;
  const Visit& visit_;
  const StampLayout& layout_;
  unsigned height_ = 0;
};

Cells* Cells::create(unsigned cell_bytes, Arena& arena) {
  auto* cells = arena.allocate<Cells>(std::bit_ceil(sizeof(Cells)));
  cells->shift_ = std::countr_zero(cell_bytes);
  cells->plane_count_ = 0;
  cells->planes_ = cells->first_planes_.data();
  cells->add_plane(arena);
  return cells;
}

Stamp* Cells::add_plane(Arena& arena) {
  if (plane_count_ == first_planes_.size()) {
    planes_ = arena.allocate<Stamp*>(std::bit_ceil(kMostPlanes * sizeof(Stamp*)));
    std::ranges::copy(first_planes_, planes_);
  }
  return planes_[plane_count_++] = arena.allocate_zeroed<Stamp>(plane_bytes());
}

void Cells::split(unsigned cell_bytes, const Visit& visit) {
  const size_t coarse_bytes = plane_bytes();
  const unsigned parts_shift = shift_ - std::countr_zero(cell_bytes);
  shift_ -= parts_shift;
  for (Stamp*& plane : std::span(planes_, plane_count_)) {
    auto* fine = visit.arena.allocate<Stamp>(plane_bytes());
    for (unsigned cell = 0; cell < kPageBytes >> shift_; ++cell) {
      const Stamp old = plane[cell >> parts_shift];
      const bool needs_copy = Crowd::is_in(old) && cell % (1U << parts_shift) != 0;
      fine[cell] = needs_copy ? Crowd::in(old).clone(visit.judge, visit.arena) : old;
    }
    visit.arena.recycle(std::exchange(plane, fine), coarse_bytes);
  }
}

bool Cells::record_cell(unsigned cell, Stamp stamp, AccessClass access_class, const Visit& visit) {
  Column column(*this, cell, stamp, access_class, visit);
  const bool all_ordered = column.check();
  return column.add() && all_ordered;
}

LaneMask Cells::record(const Run& run, const Visit& visit) {
  if (run.bytes < 1U << shift_) split(run.bytes, visit);
  LaneMask settled = 0;
  for (unsigned i = 0; i < run.count; ++i) {
    if (!run.has(i)) continue;
    const unsigned first = (run.begin + i * run.stride) >> shift_;
    const Stamp stamp = run.stamp_of(i);
    bool all_settled = true;
    for (unsigned cell = first; cell < first + (run.bytes >> shift_); ++cell) {
      if (planes_[0][cell] == 0) {
        planes_[0][cell] = stamp;
        all_settled = false;
      } else {
        all_settled &= record_cell(cell, stamp, run.access_class, visit);
      }
    }
    settled |= all_settled ? lane_bit(i) : 0;
  }
  return settled;
}

void Cells::remember(const Run& run, const Visit& visit) {
  if (run.bytes < 1U << shift_) split(run.bytes, visit);
  for (unsigned i = 0; i < run.count; ++i) {
    if (!run.has(i)) continue;
    const unsigned first = (run.begin + i * run.stride) >> shift_;
    for (unsigned cell = first; cell < first + (run.bytes >> shift_); ++cell) {
      if (planes_[0][cell] == 0) {
        planes_[0][cell] = run.stamp_of(i);
      } else {
        Column(*this, cell, run.stamp_of(i), run.access_class, visit).add();
      }
    }
  }
}

}  // namespace warpsan::races
