// Memory for shadow state, which is all given back at once.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <mutex>
#include <utility>
#include <vector>

namespace warpsan::races {

/// Chunks are kept from launch to launch, since touching fresh pages costs more than checking what they describe.
class ChunkPool {
 public:
  static constexpr size_t kChunkBytes = 2 << 20;

  ChunkPool() = default;
  ~ChunkPool();
  ChunkPool(const ChunkPool&) = delete;
  ChunkPool& operator=(const ChunkPool&) = delete;

  /// Throws std::bad_alloc if the host has no room.
  std::byte* take(bool huge_pages);
  void give(std::byte* chunk);

 private:
  std::mutex mutex_;
  std::vector<std::byte*> free_;
};

/// For one thread at a time. Sizes are powers of two, from a cache line to a chunk.
class Arena {
 public:
  static constexpr size_t kSmallest = 64;

  explicit Arena(ChunkPool& pool) : pool_(&pool) {}
  ~Arena();
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;

  template <class T>
  T* allocate(size_t bytes) {
    void*& spare = spares_[std::countr_zero(bytes)];
    if (spare != nullptr) return static_cast<T*>(std::exchange(spare, *static_cast<void**>(spare)));
    if (bytes > static_cast<size_t>(end_ - next_)) add_chunk();
    return reinterpret_cast<T*>(std::exchange(next_, next_ + bytes));
  }

  template <class T>
  T* allocate_zeroed(size_t bytes) {
    return static_cast<T*>(std::memset(allocate<void>(bytes), 0, bytes));
  }

  /// The block may come from another arena that is reset at the same time as this one.
  void recycle(void* block, size_t bytes) {
    void*& spare = spares_[std::countr_zero(bytes)];
    *static_cast<void**>(block) = std::exchange(spare, block);
  }

  void reset();

 private:
  void add_chunk();

  ChunkPool* pool_;
  std::byte *next_ = nullptr, *end_ = nullptr;
  std::vector<std::byte*> chunks_;
  std::array<void*, std::bit_width(ChunkPool::kChunkBytes)> spares_{};
};

}  // namespace warpsan::races
