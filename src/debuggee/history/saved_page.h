#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "memory/allocation.h"

namespace warpsan::debuggee {

/// A piece of an allocation as it was, with what was undefined in it.
class SavedPage {
 public:
  static constexpr uint64_t kBytes = 4096;

  /// The allocation must outlive this.
  SavedPage(memory::Allocation& allocation, uint64_t page);

  /// Puts it back, and keeps what was there in its place. Does nothing once the allocation is freed.
  void exchange();
  uint64_t memory() const { return sizeof *this + bytes_.size() + holes_.size() * sizeof(Hole); }

 private:
  struct Hole {
    uint64_t offset = 0, bytes = 0;
    memory::Taint taint;
  };

  void find_holes(const uint8_t* shadow);

  memory::Allocation* allocation_;
  uint64_t offset_, size_;
  std::vector<std::byte> bytes_;  ///< Empty if none was ever written.
  std::vector<Hole> holes_;
};

}  // namespace warpsan::debuggee
