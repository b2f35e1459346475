// The history of a page that is accessed in no simple order: for each cell of 1 to 16 bytes, a column of stamps.
//
// A stamp leaves its column only when the others there would expose every race that it could:
//  - it precedes a new access of its own class, or a new plain write;
//  - it has just been reported as racing with a new plain write;
//  - two others of its class are further apart than the kernel's reach, so that nobody can be ordered after both of
//    them without being ordered after it.
// Most columns hold one stamp, and a page has only as many planes as its tallest column needs.
#pragma once

#include <array>
#include <cstdint>

#include "races/shadow/page.h"

namespace warpsan::races {

class Cells {
 public:
  static Cells* create(unsigned cell_bytes, Arena& arena);

  /// Checks a run of at most 32 elements and adds it. Returns the elements that are now settled: see Page.
  LaneMask record(const Run& run, const Visit& visit);
  /// Adds a run that has been checked already. It may be from any block and time.
  void remember(const Run& run, const Visit& visit);

  Stamp* first_plane() const { return planes_[0]; }
  unsigned plane_count() const { return plane_count_; }
  /// The logarithm of the size of a cell.
  unsigned shift() const { return shift_; }

 private:
  class Column;

  /// A column has two stamps or one crowd for each class.
  static constexpr unsigned kMostPlanes = 2 * kAccessClasses;

  size_t plane_bytes() const { return (kPageBytes >> shift_) * sizeof(Stamp); }
  Stamp* add_plane(Arena& arena);
  void split(unsigned cell_bytes, const Visit& visit);
  bool record_cell(unsigned cell, Stamp stamp, AccessClass access_class, const Visit& visit);

  unsigned shift_;
  unsigned plane_count_;
  Stamp** planes_;
  /// Enough for nearly every page. With these it just fits where the runs were that it takes the place of.
  std::array<Stamp*, 14> first_planes_;
};

}  // namespace warpsan::races
