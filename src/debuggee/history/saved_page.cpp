#include "debuggee/history/saved_page.h"

#include <algorithm>
#include <cstring>
#include <new>
#include <utility>

#include "support/align.h"

namespace warpsan::debuggee {

using memory::Definedness;

std::byte* PageRoom::take(uint64_t bytes) {
  constexpr uint64_t kLargestBlock = (4 << 20) - 2 * SavedPage::kBytes;  // Storage adds some slack.
  if (left_ < bytes) {
    left_ =
        blocks_.size() < 4 ? std::max(bytes, SavedPage::kBytes * blocks_.size() << 2 * blocks_.size()) : kLargestBlock;
    next_ = blocks_.emplace_back(std::make_unique<memory::Storage>())->acquire(left_, false, 0);
    if (next_ == nullptr) throw std::bad_alloc();
  }
  left_ -= bytes;
  return std::exchange(next_, next_ + bytes);
}

SavedPage::SavedPage(memory::Allocation& allocation, uint64_t page, PageRoom& room)
    : allocation_(&allocation),
      offset_(page * kBytes),
      size_(std::min(kBytes, allocation.size() - offset_)),
      holes_(find_holes()) {
  // The host's stores to its own kinds of memory show only in the bytes.
  const bool is_fresh = holes_.size() == 1 && holes_[0].bytes == size_ && holes_[0].taint.source == 0 &&
                        allocation.object.kind == findings::ObjectKind::device;
  if (!is_fresh) std::memcpy(bytes_ = room.take(size_), allocation.data + offset_, size_);
}

std::vector<SavedPage::Hole> SavedPage::find_holes() const {
  const Definedness& defined = allocation_->defined;
  const uint8_t* shadow = defined.shadow();
  if (shadow == nullptr) return {};
  const uint8_t* words = shadow + offset_ / 4;
  if (std::memcmp(words, words + 1, divide_up(size_, 4) - 1) == 0) {
    if (words[0] == Definedness::kDefined) return {};
    if (words[0] == 0) return {{offset_, size_, {}}};
  }
  std::vector<Hole> holes;
  for (uint64_t offset = offset_; offset < offset_ + size_; ++offset) {
    if (defined.is_defined(offset)) continue;
    const bool goes_on = !holes.empty() && holes.back().offset + holes.back().bytes == offset &&
                         shadow[offset / 4] >> 4 == shadow[(offset - 1) / 4] >> 4;
    if (!goes_on) holes.push_back({offset, 0, defined.taint_at(offset)});
    ++holes.back().bytes;
  }
  return holes;
}

void SavedPage::exchange(PageRoom& room) {
  if (!allocation_->live) return;
  std::byte* const data = allocation_->data + offset_;
  if (bytes_ == nullptr) std::memcpy(bytes_ = room.take(size_), data, size_);
  std::swap_ranges(data, data + size_, bytes_);
  const std::vector<Hole> restored = std::exchange(holes_, find_holes());
  allocation_->defined.define(offset_, size_);
  for (const Hole& hole : restored) allocation_->defined.spoil({&hole.offset, 1}, hole.bytes, hole.taint);
}

}  // namespace warpsan::debuggee
