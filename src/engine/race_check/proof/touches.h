#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "compile/address_layout.h"
#include "compile/code.h"
#include "races/kernel.h"
#include "races/shared/shared_log.h"

namespace warpsan::engine::proof {

/// Who has touched each cell of shared memory since the last barrier.
class Touches {
 public:
  Touches(const compile::Code& code, unsigned cell_bytes)
      : cell_bytes_(cell_bytes), arrays_(code.shared_arrays.size()) {}

  bool may_race() const { return has_clash_ || races::conflict_in_block(anywhere_, classes_); }
  void pass_barrier() {
    ++interval_;
    anywhere_ = classes_ = 0;
  }

  void add_anywhere(const races::Site& site) {
    anywhere_ |= races::class_bit(site.access_class);
    classes_ |= anywhere_;
  }

  void add(const races::Site& site, uint32_t address, uint16_t thread) {
    const uint32_t array = compile::SharedAddress::array_at(address);
    const uint32_t offset = address - compile::SharedAddress::of_array(array);
    // A bad access is never made.
    if (array >= arrays_.size() || offset >= races::SharedLog::kMostSharedBytes) return;
    const uint32_t first = offset / cell_bytes_, count = site.bytes / cell_bytes_;
    std::vector<Cell>& cells = arrays_[array];
    if (cells.size() < first + count) cells.resize(first + count);
    classes_ |= races::class_bit(site.access_class);
    for (Cell& cell : std::span(cells).subspan(first, count)) {
      if (cell.interval != interval_) cell = {interval_, thread, 0};
      if (cell.thread != thread) cell.thread = kSeveral;
      cell.classes |= races::class_bit(site.access_class);
      has_clash_ |= cell.thread == kSeveral && (races::kConflictsInBlock[site.access_class] & cell.classes) != 0;
    }
  }

 private:
  static constexpr uint16_t kSeveral = UINT16_MAX;

  struct Cell {
    uint32_t interval = 0;
    uint16_t thread = 0, classes = 0;
  };

  unsigned cell_bytes_;
  std::vector<std::vector<Cell>> arrays_;
  uint32_t interval_ = 1;
  races::ClassSet classes_ = 0, anywhere_ = 0;
  bool has_clash_ = false;
};

}  // namespace warpsan::engine::proof
