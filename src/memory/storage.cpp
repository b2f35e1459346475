#include "memory/storage.h"

#include <sys/mman.h>

#include <cstdlib>

#include "support/align.h"

namespace warpsan::memory {
namespace {

constexpr uint64_t kHugePage = 2 << 20;
constexpr uint64_t kSmallestMapping = 1 << 20;
constexpr uint64_t kLargestWithHugePages = 512 << 20;
// Kernels walk several buffers in step, and equal offsets within a page would compete for one set of the L1 cache.
constexpr uint64_t kColours = 8;
constexpr uint64_t kColourBytes = 512;

}  // namespace

void* map_lazily(void* at, uint64_t bytes, int protection) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (at != nullptr ? MAP_FIXED : 0);
  void* start = mmap(at, bytes, protection, flags, -1, 0);
  return start == MAP_FAILED ? nullptr : start;
}

void choose_page_size(void* start, uint64_t bytes) {
  if (bytes >= kHugePage) {
    madvise(start, bytes, bytes <= kLargestWithHugePages ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
  }
}

std::byte* Storage::acquire(uint64_t size, bool zeroed, uint64_t colour) {
  uint64_t lead = kSlack;
  if (size < kSmallestMapping) {
    const uint64_t bytes = size + 2 * kSlack + kAlignment;
    block_ = zeroed ? std::calloc(1, bytes) : std::malloc(bytes);
  } else {
    lead += colour % kColours * kColourBytes;
    mapped_bytes_ = lead + size + kSlack;
    block_ = map_lazily(nullptr, mapped_bytes_, PROT_READ | PROT_WRITE);
    if (block_ != nullptr) choose_page_size(block_, mapped_bytes_);
  }
  if (block_ == nullptr) return nullptr;
  const auto start = reinterpret_cast<uintptr_t>(block_);
  return static_cast<std::byte*>(block_) + (align_up(start + lead, kAlignment) - start);
}

void Storage::reset() {
  if (block_ == nullptr) return;
  if (mapped_bytes_ != 0) {
    munmap(block_, mapped_bytes_);
  } else {
    std::free(block_);
  }
  block_ = nullptr;
  mapped_bytes_ = 0;
}

}  // namespace warpsan::memory
