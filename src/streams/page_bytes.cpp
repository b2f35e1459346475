#include "streams/page_bytes.h"

#include <bit>

namespace warpsan::streams {
namespace {

constexpr uint64_t kWordBits = PageBytes::kWordBits;

/// The part of a bitmap of the range that is in one word.
uint64_t word_of(Range range, uint64_t index) {
  const Range part = range.within({index * kWordBits, (index + 1) * kWordBits});
  return part.empty() ? 0 : ~uint64_t{0} >> (kWordBits - part.size()) << (part.begin % kWordBits);
}

void for_each_word(Range range, auto visit) {
  for (uint64_t index = range.begin / kWordBits; index * kWordBits < range.end; ++index) visit(index);
}

}  // namespace

uint64_t PageBytes::word(unsigned index) const { return bits_ ? (*bits_)[index] : word_of(hull(), index); }

PageBytes::Bits& PageBytes::bits() {
  if (!bits_) {
    bits_ = std::make_unique<Bits>();
    for_each_word(hull(), [&](uint64_t index) { (*bits_)[index] = word_of(hull(), index); });
  }
  return *bits_;
}

void PageBytes::add_apart(Range range) {
  if (empty()) {
    *this = PageBytes(range);
    return;
  }
  Bits& words = bits();
  for_each_word(range, [&](uint64_t index) { words[index] |= word_of(range, index); });
}

void PageBytes::add(const PageBytes& other) {
  if (other.empty()) return;
  if (!other.bits_) {
    add(other.hull());
    return;
  }
  Bits& words = bits();
  for_each_word(other.hull(), [&](uint64_t index) { words[index] |= other.word(index); });
  tighten();
}

void PageBytes::remove(const PageBytes& other) {
  const Range shared = hull().within(other.hull());
  if (shared.empty()) return;
  if (!other.bits_ && shared == hull()) {
    *this = {};
    return;
  }
  Bits& words = bits();
  for_each_word(shared, [&](uint64_t index) { words[index] &= ~other.word(index); });
  tighten();
}

void PageBytes::tighten() {
  Range used;
  uint64_t count = 0;
  for_each_word({0, kPage}, [&](uint64_t index) {
    const uint64_t bits = word(index);
    if (bits == 0) return;
    used = used.hull({index * kWordBits + std::countr_zero(bits), index * kWordBits + std::bit_width(bits)});
    count += std::popcount(bits);
  });
  begin_ = used.begin;
  end_ = used.end;
  if (count == used.size()) bits_.reset();
}

Range PageBytes::first_overlap(const PageBytes& other) const {
  const Range shared = hull().within(other.hull());
  if (shared.empty() || (!bits_ && !other.bits_)) return shared;
  const auto both_from = [&](uint64_t byte) {
    return (word(byte / kWordBits) & other.word(byte / kWordBits)) >> (byte % kWordBits);
  };
  uint64_t begin = shared.begin;
  while (begin < shared.end && both_from(begin) == 0) begin += kWordBits - begin % kWordBits;
  if (begin >= shared.end) return {};
  begin += std::countr_zero(both_from(begin));
  uint64_t end = begin;
  while (end < shared.end && (both_from(end) & 1) != 0) end += std::countr_one(both_from(end));
  return {begin, end};
}

}  // namespace warpsan::streams
