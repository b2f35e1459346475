#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "memory/allocation.h"

namespace warpsan::debuggee {

/// Room for pages, in blocks that grow until they are worth huge pages, and are then used again by later launches.
class PageRoom {
 public:
  std::byte* take(uint64_t bytes);

 private:
  std::vector<std::unique_ptr<memory::Storage>> blocks_;
  std::byte* next_ = nullptr;
  uint64_t left_ = 0;
};

/// A piece of an allocation as it was, with what was undefined in it.
class SavedPage {
 public:
  static constexpr uint64_t kBytes = 4096;

  /// The allocation and the room must outlive this.
  SavedPage(memory::Allocation& allocation, uint64_t page, PageRoom& room);

  /// Puts it back, and keeps what was there in its place. Does nothing once the allocation is freed.
  void exchange(PageRoom& room);
  uint64_t memory() const { return sizeof *this + (bytes_ != nullptr ? size_ : 0) + holes_.size() * sizeof(Hole); }

 private:
  struct Hole {
    uint64_t offset = 0, bytes = 0;
    memory::Taint taint;
  };

  std::vector<Hole> find_holes() const;

  memory::Allocation* allocation_;
  uint64_t offset_, size_;
  std::byte* bytes_ = nullptr;  ///< Null if none was ever written.
  std::vector<Hole> holes_;
};

}  // namespace warpsan::debuggee
