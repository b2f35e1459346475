#include "memory/host_view.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "memory/fill.h"
#include "support/align.h"

namespace warpsan::memory {
namespace {

using findings::ObjectKind;
using findings::UndefinedUse;

constexpr uint64_t kAbsorbedBytes = 4096;
// In more words than this, random data would now and then equal kFreshWord: there it takes two in a row.
constexpr uint64_t kLargestWithLoneFreshWords = 64 << 10;

bool is_filled(const Allocation& allocation) {
  return allocation.object.kind == ObjectKind::pinned || allocation.object.kind == ObjectKind::managed;
}

bool is_open_to_host(const Allocation& allocation) {
  return is_filled(allocation) || allocation.object.kind == ObjectKind::registered;
}

// So many words are passed over at once while they are all alike.
constexpr uint64_t kStride = 32;

/// Written without an early exit, so that it is vectorised.
template <class T>
bool all_of_stride(const T* values, auto test) {
  T failed = 0;
  for (uint64_t i = 0; i < kStride; ++i) failed |= !test(values[i]);
  return failed == 0;
}

/// The first word from `word` on whose shadow fails the test, or `end`.
uint64_t skip_while(const uint8_t* shadow, uint64_t word, uint64_t end, auto test) {
  while (word + kStride <= end && all_of_stride(shadow + word, test)) word += kStride;
  while (word < end && test(shadow[word])) ++word;
  return word;
}

/// The bytes that read as never written, from `offset` in their allocation on.
void fill_fresh(std::byte* to, uint64_t offset, uint64_t bytes) {
  fill_with_word(to, bytes, std::rotr(fill_word, static_cast<int>(offset % 4 * 8)));
}

void absorb_writes(Allocation& allocation, uint64_t begin, uint64_t end) {
  uint8_t* shadow = allocation.defined.shadow();
  if (shadow == nullptr) return;
  const auto* words = reinterpret_cast<const uint32_t*>(allocation.data);
  const bool takes_two = allocation.size() > kLargestWithLoneFreshWords;
  const uint64_t last = divide_up(std::min(end, allocation.size()), 4);
  const auto is_known = [](uint8_t word) { return word >= Definedness::kDefined; };
  for (uint64_t i = begin / 4; (i = skip_while(shadow, i, last, is_known)) < last;) {
    const uint64_t next = std::min(i + kStride, last);
    if (next == i + kStride && all_of_stride(shadow + i, [](uint8_t word) { return word == 0; }) &&
        all_of_stride(words + i, [](uint32_t word) { return word != kFreshWord; })) {
      std::memset(shadow + std::exchange(i, next), Definedness::kDefined, kStride);
    }
    for (; i < next; ++i) {
      const bool is_fresh =
          words[i] == kFreshWord && (!takes_two || (words + i)[-1] == kFreshWord || words[i + 1] == kFreshWord);
      if (!is_fresh && !is_known(shadow[i])) shadow[i] = Definedness::kDefined;
    }
  }
}

void absorb_host_writes(Allocation& allocation, uint64_t begin, uint64_t end) {
  if (is_filled(allocation)) absorb_writes(allocation, begin, end);
}

/// A shadow slows every access. So if a few words show that the host has written more than kernels have read, all of it
/// is absorbed, which may leave the shadow with nothing to say.
void absorb_unread_host_writes(Allocation& allocation) {
  const uint8_t* shadow = allocation.defined.shadow();
  if (shadow == nullptr || !is_filled(allocation)) return;
  constexpr uint64_t kProbes = 4;
  const uint64_t last = (allocation.size() - 1) / 4;
  for (uint64_t probe = 0; probe <= kProbes; ++probe) {
    const uint64_t word = last * probe / kProbes;
    if (shadow[word] == 0 && reinterpret_cast<const uint32_t*>(allocation.data)[word] != kFreshWord) {
      return absorb_host_writes(allocation, 0, allocation.size());
    }
  }
}

/// Calls `visit(offset, bytes)` for runs of the undefined bytes in the range. Those of a run have one taint.
template <class Visit>
void for_each_undefined(const Definedness& defined, uint64_t begin, uint64_t end, Visit visit) {
  const uint8_t* shadow = defined.shadow();
  if (shadow == nullptr || begin == end) return;
  const uint64_t last = divide_up(end, 4);
  const auto is_defined = [](uint8_t word) { return (word & Definedness::kDefined) == Definedness::kDefined; };
  for (uint64_t word = begin / 4; (word = skip_while(shadow, word, last, is_defined)) < last;) {
    const uint8_t mark = shadow[word];
    const uint64_t first = std::max(begin, word * 4);
    if ((mark & Definedness::kDefined) == 0) {
      word = skip_while(shadow, word, last, [&](uint8_t other) { return other == mark; });
      visit(first, std::min(end, word * 4) - first);
      continue;
    }
    ++word;
    for (uint64_t offset = first; offset < std::min(end, word * 4); ++offset) {
      if (((mark >> (offset % 4)) & 1) == 0) visit(offset, 1);
    }
  }
}

/// Remembers the last taint that it looked up, since neighbouring bytes mostly share theirs.
class TaintReader {
 public:
  explicit TaintReader(const Definedness& defined) : defined_(defined) {}

  /// Says whether the taint is another than that of the byte before.
  bool move_to(uint64_t offset) {
    if (std::exchange(number_, defined_.shadow()[offset / 4] >> 4) == defined_.shadow()[offset / 4] >> 4) return false;
    taint_ = defined_.taint_at(offset);
    return true;
  }
  const Taint& taint() const { return taint_; }

 private:
  const Definedness& defined_;
  int number_ = -1;
  Taint taint_;
};

/// A computed value is an error at the host, and a copied one that cannot be padding is worth a warning.
int gravity(const Taint& taint) {
  if (taint.computed) return 2;
  return taint.source != 0 && trace(taint).source.is_whole_value ? 1 : 0;
}

UndefinedUse use_at_host(UndefinedUse::As as, const Taint& taint, const Allocation& carrier, uint64_t offset) {
  UndefinedUse use = trace(taint);
  use.as = as;
  use.carrier = carrier.object;
  use.carrier_offset = offset;
  if (taint.source != 0) return use;
  use.source.object = carrier.object;
  use.source.offset = static_cast<int64_t>(offset);
  std::tie(use.source.unwritten_begin, use.source.unwritten_end) = carrier.defined.unwritten_around(offset);
  return use;
}

/// If the last launch has written one element for each thread, and so had too few of them: the size of an element.
uint32_t bytes_per_thread(const Allocation& allocation, uint64_t written, uint64_t wanted) {
  constexpr uint64_t kFewestThreads = 32, kLargestElement = 16;
  if (!allocation.last_writer) return 0;
  const uint64_t threads = allocation.last_writer->grid.volume() * allocation.last_writer->block.volume();
  const uint64_t element = written / threads;
  const bool fits = element != 0 && element <= kLargestElement && written % threads == 0 && wanted % element == 0;
  return fits && threads >= kFewestThreads ? element : 0;
}

void copy_between_allocations(Allocation& to, uint64_t to_offset, Allocation& from, uint64_t from_offset,
                              uint64_t bytes) {
  struct Run {
    uint64_t begin, end;
    Taint taint;
  };
  std::vector<Run> runs;  // Gathered first, since the two ranges may overlap.
  TaintReader reader(from.defined);
  for_each_undefined(from.defined, from_offset, from_offset + bytes, [&](uint64_t offset, uint64_t count) {
    const uint64_t target = offset - from_offset + to_offset;
    if (reader.move_to(offset) || runs.back().end != target) runs.push_back({target, target, reader.taint()});
    runs.back().end += count;
  });
  to.defined.define(to_offset, bytes);
  for (const Run& run : runs) {
    to.defined.spoil({&run.begin, 1}, run.end - run.begin, run.taint);
    if (run.taint.source == 0 && is_filled(to)) fill_fresh(to.data + run.begin, run.begin, run.end - run.begin);
  }
}

}  // namespace

void start_definedness(Allocation& allocation) {
  const findings::Object& object = allocation.object;
  allocation.defined.set_size(object.size);
  if (object.kind == ObjectKind::device || object.kind == ObjectKind::array || object.kind == ObjectKind::device_heap) {
    allocation.defined.reset(object.size);
  } else if (is_filled(allocation) && object.name.empty() && object.size <= kLargestFilledAllocation) {
    fill_fresh(allocation.data, 0, align_up(object.size, 4) + 4);
    allocation.defined.reset(object.size);
  }
}

void absorb_host_writes_near(Allocation& allocation, uint64_t offset) {
  if (!is_filled(allocation) || allocation.defined.shadow()[offset / 4] >= Definedness::kDefined) return;
  uint32_t word = 0;
  std::memcpy(&word, allocation.data + offset / 4 * 4, sizeof word);
  const uint64_t reach = word == kFreshWord ? 4 : kAbsorbedBytes;
  absorb_host_writes(allocation, offset / reach * reach, offset / reach * reach + reach);
}

void absorb_all_but_fresh_words(Allocation& allocation) {
  absorb_writes(allocation, 0, allocation.size());
  allocation.defined.refresh();
}

std::optional<UndefinedUse> worst_stored_value(const Allocation& allocation, UndefinedUse::As as) {
  const Definedness& defined = allocation.defined;
  if (!defined.has_taints()) return std::nullopt;
  std::optional<UndefinedUse> worst;
  int worst_gravity = 0;
  uint64_t undefined_bytes = 0;
  TaintReader reader(defined);
  for_each_undefined(defined, 0, allocation.size(), [&](uint64_t offset, uint64_t count) {
    if (reader.move_to(offset) && gravity(reader.taint()) > worst_gravity) {
      worst_gravity = gravity(reader.taint());
      worst = use_at_host(as, reader.taint(), allocation, offset);
    }
    if (reader.taint().source != 0) undefined_bytes += count;
  });
  if (worst) std::tie(worst->bytes, worst->undefined_bytes) = std::pair(allocation.size(), undefined_bytes);
  return worst;
}

std::optional<UndefinedUse> hand_to_host(Allocation& allocation) {
  absorb_unread_host_writes(allocation);
  Definedness& defined = allocation.defined;
  if (!is_open_to_host(allocation) || !defined.has_taints()) return std::nullopt;
  std::optional<UndefinedUse> worst = worst_stored_value(allocation, UndefinedUse::As::host_memory);
  uint8_t* shadow = defined.shadow();
  std::replace_if(
      shadow, shadow + divide_up(allocation.size(), 4), [](uint8_t word) { return word > Definedness::kDefined; },
      Definedness::kDefined);
  defined.forget_taints();
  return worst;
}

uint64_t unwritten_end(Allocation& allocation) {
  constexpr uint64_t kStep = 4096;
  for (uint64_t end = allocation.size(); end != 0;) {
    const uint64_t begin = (end - 1) / kStep * kStep;
    absorb_host_writes(allocation, begin, end);
    while (end != begin && !allocation.defined.is_defined(end - 1)) --end;
    if (end != begin) return end;
  }
  return 0;
}

std::optional<UndefinedUse> read_by_host(Allocation& allocation, uint64_t offset) {
  const uint64_t written = unwritten_end(allocation);
  if (offset < written || offset >= allocation.size()) return std::nullopt;
  UndefinedUse use = use_at_host(UndefinedUse::As::host_read, {}, allocation, offset);
  std::tie(use.source.unwritten_begin, use.source.unwritten_end) = std::pair(written, allocation.size());
  std::tie(use.bytes, use.undefined_bytes) = std::pair(allocation.size(), allocation.size() - written);
  use.writer = allocation.last_writer;
  use.bytes_per_thread = bytes_per_thread(allocation, written, allocation.size());
  return use;
}

void DefinednessCopy::deliver_to_host(std::byte* to, Allocation& from, uint64_t offset, uint64_t bytes) {
  if (source_ == nullptr) first_offset_ = offset;
  source_ = &from;
  bytes_ += bytes;
  TaintReader reader(from.defined);
  for_each_undefined(from.defined, offset, offset + bytes, [&](uint64_t at, uint64_t count) {
    if (reader.move_to(at) && (!worst_ || gravity(reader.taint()) > gravity(*worst_))) {
      worst_ = reader.taint();
      worst_offset_ = at;
    }
    undefined_bytes_ += count;
    if (reader.taint().source == 0) fill_fresh(to + (at - offset), at, count);
  });
}

void DefinednessCopy::add_row(CopyEnd to, CopyEnd from, uint64_t bytes) {
  destination_ = to.allocation;
  if (from.allocation != nullptr) absorb_host_writes(*from.allocation, from.offset(), from.offset() + bytes);
  const bool reaches_host = to.allocation == nullptr || to.allocation->object.kind == ObjectKind::pinned ||
                            to.allocation->object.kind == ObjectKind::registered;
  if (from.allocation != nullptr && !reaches_host) {
    copy_between_allocations(*to.allocation, to.offset(), *from.allocation, from.offset(), bytes);
    return;
  }
  if (from.allocation != nullptr) deliver_to_host(to.data, *from.allocation, from.offset(), bytes);
  if (to.allocation != nullptr) to.allocation->defined.define(to.offset(), bytes);
}

std::optional<UndefinedUse> DefinednessCopy::finish() {
  std::optional<UndefinedUse> use;
  const uint64_t written = bytes_ - undefined_bytes_;
  const bool lacks_end = worst_ && worst_->source == 0 && worst_offset_ == first_offset_ + written;
  const uint32_t per_thread = lacks_end ? bytes_per_thread(*source_, written, bytes_) : 0;
  if (worst_ && (written == 0 || gravity(*worst_) != 0 || per_thread != 0)) {
    use = use_at_host(UndefinedUse::As::host_copy, *worst_, *source_, worst_offset_);
    use->bytes = bytes_;
    use->undefined_bytes = undefined_bytes_;
    use->bytes_per_thread = per_thread;
    if (per_thread != 0) use->writer = source_->last_writer;
  }
  if (destination_ == nullptr) return use;
  if (!use) use = hand_to_host(*destination_);
  destination_->defined.refresh();
  return use;
}

}  // namespace warpsan::memory
