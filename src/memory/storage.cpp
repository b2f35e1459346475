#include "memory/storage.h"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <vector>

#include "memory/thread_sanitizer.h"
#include "support/align.h"
#include "support/page.h"

namespace warpsan::memory {
namespace {

constexpr uint64_t kHugePage = 2 << 20;
// Where races are allowed on a part of the heap, they would be for its later owners too.
constexpr uint64_t kSmallestMapping = kHasThreadSanitizer ? 1 : 1 << 20;
constexpr uint64_t kLargestWithHugePages = 512 << 20;
// A buffer that is sized for the worst case is used from its start. Beyond this many, that start has small pages.
constexpr uint64_t kMostWithHugeStart = 24;
// Fresh pages cost more than the copy that fills them, and programs allocate the same sizes again and again. So freed
// blocks are kept, but few of them once the program asks for something else, lest they add to its peak.
constexpr uint64_t kMostSpareBytes = 512 << 20, kSpareBytesAfterMiss = 32 << 20;
// Kernels walk several buffers in step, and equal offsets within a page would compete for one set of the L1 cache.
constexpr uint64_t kColours = 8;
constexpr uint64_t kColourBytes = 512;

class Spares {
 public:
  void* take(uint64_t bytes) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find(blocks_, bytes, &Block::bytes);
    if (found == blocks_.end()) {
      trim_to(kSpareBytesAfterMiss);
      return nullptr;
    }
    void* start = found->start;
    bytes_ -= bytes;
    blocks_.erase(found);
    return start;
  }

  void keep(void* start, uint64_t bytes) {
    const std::scoped_lock lock(mutex_);
    blocks_.push_back({start, bytes});
    bytes_ += bytes;
    trim_to(kMostSpareBytes);
  }

 private:
  struct Block {
    void* start;
    uint64_t bytes;
  };

  void trim_to(uint64_t most) {
    for (; bytes_ > most; blocks_.erase(blocks_.begin())) {
      munmap(blocks_.front().start, blocks_.front().bytes);
      bytes_ -= blocks_.front().bytes;
    }
  }

  std::mutex mutex_;
  std::vector<Block> blocks_;  ///< Oldest first.
  uint64_t bytes_ = 0;
};

Spares& spares() {
  static auto* const instance = new Spares;  // Programs free memory in their own destructors.
  return *instance;
}

constinit std::atomic<uint64_t> live_mappings = 0;

uint64_t nearest_huge_page(uint64_t offset) { return (offset + kHugePage / 2) / kHugePage * kHugePage; }

/// Only aligned ranges get huge pages.
void* map_aligned(uint64_t bytes) {
  auto* start = static_cast<std::byte*>(map_lazily(nullptr, bytes + kHugePage, PROT_READ | PROT_WRITE));
  if (start == nullptr) return nullptr;
  const uint64_t before = -reinterpret_cast<uintptr_t>(start) % kHugePage;
  if (before != 0) munmap(start, before);
  munmap(start + before + bytes, kHugePage - before);
  choose_page_size(start + before, bytes);
  if (live_mappings >= kMostWithHugeStart) madvise(start + before, std::min(bytes, kHugePage), MADV_NOHUGEPAGE);
  return start + before;
}

}  // namespace

void* map_lazily(void* at, uint64_t bytes, int protection) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (at != nullptr ? MAP_FIXED : 0);
  void* start = mmap(at, bytes, protection, flags, -1, 0);
  return start == MAP_FAILED ? nullptr : start;
}

void fill_with_word(std::byte* start, uint64_t bytes, uint32_t word) {
  std::array<uint32_t, 16> line;
  line.fill(word);
  for (; bytes >= sizeof line; bytes -= sizeof line, start += sizeof line) std::memcpy(start, &line, sizeof line);
  std::memcpy(start, &line, bytes);
}

void choose_page_size(void* start, uint64_t bytes) {
  if (bytes >= kHugePage) {
    madvise(start, bytes, bytes <= kLargestWithHugePages ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
  }
}

void expect_dense_use(std::byte* start, uint64_t bytes) {
  if (bytes < kSmallestMapping) return;
  const auto address = reinterpret_cast<uintptr_t>(start);
  const uint64_t first = nearest_huge_page(address);
  madvise(start + static_cast<int64_t>(first - address), nearest_huge_page(address + bytes) - first, MADV_HUGEPAGE);
}

std::byte* Storage::acquire(uint64_t size, bool zeroed, uint64_t colour) {
  uint64_t lead = kSlack;
  if (size < kSmallestMapping) {
    const uint64_t bytes = size + 2 * kSlack + kAlignment;
    kind_ = Kind::heap;
    block_ = zeroed ? std::calloc(1, bytes) : std::malloc(bytes);
  } else {
    lead += colour % kColours * kColourBytes;
    const uint64_t most_needed = align_up(size + 2 * kSlack + kColours * kColourBytes, kPage);
    mapped_bytes_ = std::max(most_needed, nearest_huge_page(most_needed));
    kind_ = Kind::mapping;
    is_reusable_ = !zeroed && mapped_bytes_ <= kMostSpareBytes;
    block_ = zeroed ? nullptr : spares().take(mapped_bytes_);
    if (block_ == nullptr) block_ = map_aligned(mapped_bytes_);
    if (block_ != nullptr) ++live_mappings;
  }
  if (block_ == nullptr) return nullptr;
  const auto start = reinterpret_cast<uintptr_t>(block_);
  return static_cast<std::byte*>(block_) + (align_up(start + lead, kAlignment) - start);
}

std::byte* Storage::acquire_twice(void* at, uint64_t bytes) {
  if (mmap(at, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED)
    return nullptr;
  void* second = mremap(at, 0, bytes, MREMAP_MAYMOVE);
  if (second == MAP_FAILED) return nullptr;
  block_ = second;
  mapped_bytes_ = bytes;
  kind_ = Kind::second_mapping;
  is_reusable_ = false;
  return static_cast<std::byte*>(second);
}

void Storage::reset() {
  if (block_ == nullptr) return;
  if (kind_ == Kind::mapping) --live_mappings;
  if (kind_ == Kind::heap) {
    std::free(block_);
  } else if (is_reusable_) {
    spares().keep(block_, mapped_bytes_);
  } else {
    munmap(block_, mapped_bytes_);
  }
  block_ = nullptr;
}

}  // namespace warpsan::memory
