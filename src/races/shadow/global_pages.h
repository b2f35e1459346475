#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "races/shadow/page.h"

namespace warpsan::races {

/// The pages of global memory that a launch has touched, in a radix tree over 48 bits of address. It lives in the
/// workers' arenas, so a launch pays nothing for memory that it leaves alone.
class GlobalPages {
 public:
  /// Goes with resetting the arenas.
  void clear() { root_.store(nullptr, std::memory_order_relaxed); }

  /// One worker's way in. It remembers the leaves that it has lately found.
  class Cursor {
   public:
    static constexpr bool kLocked = true;

    explicit Cursor(GlobalPages& pages) : pages_(pages) {}
    /// Goes with clearing the pages.
    void clear() {
      if (std::exchange(is_used_, false)) recent_ = {};
    }

    Page& at(uint64_t address, Arena& arena) {
      const uint64_t number = address >> kLeafShift;
      // Allocations start at round addresses, so the upper bits count too.
      Recent& recent = recent_[static_cast<uint32_t>(number * 0x9e3779b1) >> (32 - kRecentBits)];
      if (recent.number != number || recent.pages == nullptr) [[unlikely]] {
        recent = {number, pages_.leaf_at(address, arena)};
        is_used_ = true;
      }
      return recent.pages[address / kPageBytes % kLeafPages];
    }

   private:
    static constexpr unsigned kRecentBits = 6;

    struct Recent {
      uint64_t number;
      Page* pages;
    };

    GlobalPages& pages_;
    bool is_used_ = false;
    std::array<Recent, 1U << kRecentBits> recent_{};
  };

 private:
  static constexpr unsigned kAddressBits = 48, kTableBits = 8, kLeafShift = 16;
  static constexpr unsigned kLeafPages = (1U << kLeafShift) / kPageBytes;

  using Table = std::array<std::atomic<void*>, 1U << kTableBits>;
  using Leaf = std::array<Page, kLeafPages>;

  [[gnu::noinline]] Page* leaf_at(uint64_t address, Arena& arena) {
    std::atomic<void*>* link = &root_;
#pragma GCC unroll 4
    for (unsigned shift = kAddressBits - kTableBits; shift >= kLeafShift; shift -= kTableBits) {
      link = &(*follow<Table>(*link, arena))[(address >> shift) % (1U << kTableBits)];
    }
    return follow<Leaf>(*link, arena)->data();
  }

  template <class Node>
  static Node* follow(std::atomic<void*>& link, Arena& arena) {
    void* node = link.load(std::memory_order_acquire);
    return static_cast<Node*>(node != nullptr ? node : grow(link, sizeof(Node), arena));
  }

  [[gnu::noinline]] static void* grow(std::atomic<void*>& link, size_t bytes, Arena& arena) {
    void* fresh = arena.allocate_zeroed<void>(bytes);
    void* other = nullptr;
    if (link.compare_exchange_strong(other, fresh, std::memory_order_acq_rel)) return fresh;
    arena.recycle(fresh, bytes);
    return other;
  }

  std::atomic<void*> root_ = nullptr;
};

}  // namespace warpsan::races
