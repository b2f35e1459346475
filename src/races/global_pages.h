#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "races/page.h"

namespace warpsan::races {

/// The pages of global memory that a launch has touched, in a radix tree over 48 bits of address. It lives in the
/// workers' arenas, so a launch pays nothing for memory that it leaves alone.
class GlobalPages {
 public:
  static constexpr bool kLocked = true;

  /// Goes with resetting the arenas.
  void clear() { root_.store(nullptr, std::memory_order_relaxed); }

  Page& at(uint64_t address, Arena& arena) {
    std::atomic<void*>* link = &root_;
#pragma GCC unroll 4
    for (unsigned shift = kAddressBits - kTableBits; shift >= kLeafShift; shift -= kTableBits) {
      link = &(*follow<Table>(*link, arena))[(address >> shift) % (1U << kTableBits)];
    }
    return (*follow<Leaf>(*link, arena))[address / kPageBytes % kLeafPages];
  }

 private:
  static constexpr unsigned kAddressBits = 48, kTableBits = 8, kLeafShift = 16;
  static constexpr unsigned kLeafPages = (1U << kLeafShift) / kPageBytes;

  using Table = std::array<std::atomic<void*>, 1U << kTableBits>;
  using Leaf = std::array<Page, kLeafPages>;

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
