#include "debuggee/history/saved_page.h"

#include <algorithm>
#include <cstring>

#include "support/align.h"

namespace warpsan::debuggee {

using memory::Definedness;

SavedPage::SavedPage(memory::Allocation& allocation, uint64_t page)
    : allocation_(&allocation), offset_(page * kBytes), size_(std::min(kBytes, allocation.size() - offset_)) {
  if (const uint8_t* shadow = allocation.defined.shadow()) find_holes(shadow);
  // The host's stores to its own kinds of memory show only in the bytes.
  const bool is_fresh = holes_.size() == 1 && holes_[0].bytes == size_ && holes_[0].taint.source == 0 &&
                        allocation.object.kind == findings::ObjectKind::device;
  if (!is_fresh) bytes_.assign(allocation.data + offset_, allocation.data + offset_ + size_);
}

void SavedPage::find_holes(const uint8_t* shadow) {
  const Definedness& defined = allocation_->defined;
  const uint8_t* words = shadow + offset_ / 4;
  if (std::memcmp(words, words + 1, divide_up(size_, 4) - 1) == 0) {
    if (words[0] == Definedness::kDefined) return;
    if (words[0] == 0) return holes_.push_back({offset_, size_, {}});
  }
  for (uint64_t offset = offset_; offset < offset_ + size_; ++offset) {
    if (defined.is_defined(offset)) continue;
    const bool goes_on = !holes_.empty() && holes_.back().offset + holes_.back().bytes == offset &&
                         shadow[offset / 4] >> 4 == shadow[(offset - 1) / 4] >> 4;
    if (!goes_on) holes_.push_back({offset, 0, defined.taint_at(offset)});
    ++holes_.back().bytes;
  }
}

void SavedPage::exchange() {
  if (!allocation_->live) return;
  SavedPage present(*allocation_, offset_ / kBytes);
  std::ranges::copy(bytes_, allocation_->data + offset_);
  allocation_->defined.define(offset_, size_);
  for (const Hole& hole : holes_) allocation_->defined.spoil({&hole.offset, 1}, hole.bytes, hole.taint);
  *this = std::move(present);
}

}  // namespace warpsan::debuggee
