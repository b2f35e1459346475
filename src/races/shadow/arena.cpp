#include "races/shadow/arena.h"

#include <sys/mman.h>

#include <new>

namespace warpsan::races {
namespace {

constexpr std::align_val_t kChunkAlignment{ChunkPool::kChunkBytes};

}  // namespace

ChunkPool::~ChunkPool() {
  for (std::byte* chunk : free_) operator delete(chunk, kChunkAlignment);
}

std::byte* ChunkPool::take(bool huge_pages) {
  if (const std::scoped_lock lock(mutex_); !free_.empty()) {
    std::byte* chunk = free_.back();
    free_.pop_back();
    return chunk;
  }
  void* chunk = operator new(kChunkBytes, kChunkAlignment);
  madvise(chunk, kChunkBytes, huge_pages ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
  return static_cast<std::byte*>(chunk);
}

void ChunkPool::give(std::byte* chunk) {
  const std::scoped_lock lock(mutex_);
  free_.push_back(chunk);
}

Arena::~Arena() {
  for (std::byte* chunk : chunks_) pool_->give(chunk);
}

void Arena::add_chunk() {
  // Most arenas use only a little of their first chunk.
  chunks_.push_back(pool_->take(!chunks_.empty()));
  next_ = chunks_.back();
  end_ = next_ + ChunkPool::kChunkBytes;
}

void Arena::reset() {
  if (chunks_.empty()) return;
  for (; chunks_.size() > 1; chunks_.pop_back()) pool_->give(chunks_.back());
  next_ = chunks_.front();
  end_ = next_ + ChunkPool::kChunkBytes;
  spares_ = {};
}

}  // namespace warpsan::races
