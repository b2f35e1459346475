#include "memory/definedness.h"

#include <algorithm>
#include <cstring>
#include <new>
#include <utility>

#include "memory/thread_sanitizer.h"
#include "support/align.h"

namespace warpsan::memory {
namespace {

constexpr unsigned kMostTaints = 15;
// A smaller shadow is kept for reuse: shared arrays need theirs again in every block.
constexpr uint64_t kShadowWorthFreeing = 1 << 20;

uint64_t word_count(uint64_t size) { return divide_up(size, 4); }

void spoil_within_word(uint8_t* shadow, uint64_t offset, unsigned bytes, uint8_t mark) {
  if (bytes == 0) return;
  const std::atomic_ref word(shadow[offset / 4]);
  const unsigned kept = Definedness::kDefined & ~(((1U << bytes) - 1) << (offset % 4));
  uint8_t old = word.load(std::memory_order_relaxed);
  while (old != ((old & kept) | mark) && !word.compare_exchange_weak(old, (old & kept) | mark)) continue;
}

/// The whole words in a range of bytes.
std::pair<uint64_t, uint64_t> whole_words(uint64_t begin, uint64_t end) {
  const uint64_t first = std::min(align_up(begin, 4), end);
  return {first, std::max(end / 4 * 4, first)};
}

}  // namespace

uint8_t* Definedness::acquire_shadow() {
  buffer_bytes_ = word_count(size_);
  storage_.reset();
  buffer_ = reinterpret_cast<uint8_t*>(storage_.acquire(buffer_bytes_, true, 0));
  if (buffer_ == nullptr) throw std::bad_alloc();
  allow_races(buffer_, buffer_bytes_);
  return buffer_;
}

void Definedness::reset(uint64_t size) {
  size_ = size;
  defined_words_ = 0;
  forget_taints();
  if (size == 0) {
    shadow_.store(nullptr, std::memory_order_relaxed);
    return;
  }
  if (buffer_bytes_ >= word_count(size) && buffer_bytes_ < kShadowWorthFreeing) {
    std::memset(buffer_, 0, word_count(size));
  } else {
    acquire_shadow();
  }
  if (size % 4 != 0) buffer_[size / 4] = kDefined << (size % 4) & kDefined;
  shadow_.store(buffer_, std::memory_order_release);
}

void Definedness::refresh() {
  const uint8_t* words = shadow();
  if (words == nullptr) return;
  const uint64_t count = word_count(size_);
  constexpr uint64_t kEightDefined = 0x0F0F0F0F0F0F0F0F;
  uint64_t next = defined_words_;
  for (uint64_t eight = 0; next + 8 <= count; next += 8) {
    std::memcpy(&eight, words + next, 8);
    if ((eight & kEightDefined) != kEightDefined) break;
  }
  while (next < count && (words[next] & kDefined) == kDefined) ++next;
  defined_words_ = next;
  if (next < count) return;

  shadow_.store(nullptr, std::memory_order_relaxed);
  forget_taints();
  if (buffer_bytes_ >= kShadowWorthFreeing) release();
}

void Definedness::release() {
  shadow_.store(nullptr, std::memory_order_relaxed);
  storage_.reset();
  buffer_bytes_ = 0;
}

bool Definedness::is_defined(uint64_t offset) const {
  const uint8_t* words = shadow();
  return words == nullptr || ((words[offset / 4] >> (offset % 4)) & 1) != 0;
}

Taint Definedness::taint_at(uint64_t offset) const {
  const unsigned number = shadow()[offset / 4] >> 4;
  if (number == 0) return {.offset = static_cast<int64_t>(offset)};
  const std::scoped_lock lock(mutex_);
  return number <= taints_.size() ? taints_[number - 1] : Taint{};
}

std::pair<uint64_t, uint64_t> Definedness::unwritten_around(uint64_t offset) const {
  constexpr uint64_t kReach = 1 << 18;
  const uint8_t* words = shadow();
  const uint64_t word = offset / 4;
  uint64_t first = word, end = word;
  while (end < std::min(size_ / 4, word + kReach) && words[end] == 0) ++end;
  while (end != word && first > word - std::min(word, kReach) && words[first - 1] == 0) --first;
  return {first * 4, end * 4};
}

void Definedness::define(uint64_t offset, uint64_t bytes) {
  uint8_t* words = shadow();
  if (words == nullptr || bytes == 0) return;
  if (bytes == size_ && size_ >= kShadowWorthFreeing) {
    forget_taints();
    release();
    return;
  }
  const uint64_t end = offset + bytes;
  const auto [first_whole, last_whole] = whole_words(offset, end);
  if (offset != first_whole) define_within_word(words, offset, first_whole - offset);
  std::memset(words + first_whole / 4, kDefined, (last_whole - first_whole) / 4);
  if (last_whole != end) define_within_word(words, last_whole, end - last_whole);
}

/// With no room left, an earlier taint of the same sort stands in: the value is still reported, with that history.
unsigned Definedness::taint_number(const Taint& taint) {
  auto found = std::ranges::find_if(taints_, [&](const Taint& known) {
    return known.source == taint.source && known.store == taint.store && known.computed == taint.computed;
  });
  if (found == taints_.end() && taints_.size() >= kMostTaints - 1) {
    found = std::ranges::find(taints_, taint.computed, &Taint::computed);
  }
  if (found == taints_.end()) found = taints_.insert(taints_.end(), taint);
  return found - taints_.begin() + 1;
}

void Definedness::spoil(std::span<const uint64_t> offsets, uint64_t bytes, const Taint& taint) {
  const std::scoped_lock lock(mutex_);
  if (shadow() == nullptr) {
    uint8_t* words = buffer_bytes_ >= word_count(size_) ? buffer_ : acquire_shadow();
    std::memset(words, kDefined, word_count(size_));
    shadow_.store(words, std::memory_order_release);
  }
  const unsigned number = taint.source != 0 ? taint_number(taint) : 0;
  if (number != 0) has_taints_.store(true, std::memory_order_relaxed);
  defined_words_ = std::min(defined_words_, std::ranges::min(offsets) / 4);
  uint8_t* words = shadow();
  const auto mark = static_cast<uint8_t>(number << 4);
  for (const uint64_t offset : offsets) {
    if (bytes == 4 && offset % 4 == 0) {
      words[offset / 4] = mark;
      continue;
    }
    const auto [first_whole, last_whole] = whole_words(offset, offset + bytes);
    spoil_within_word(words, offset, first_whole - offset, mark);
    std::memset(words + first_whole / 4, mark, (last_whole - first_whole) / 4);
    spoil_within_word(words, last_whole, offset + bytes - last_whole, mark);
  }
}

void Definedness::forget_taints() {
  taints_.clear();
  has_taints_.store(false, std::memory_order_relaxed);
}

}  // namespace warpsan::memory
