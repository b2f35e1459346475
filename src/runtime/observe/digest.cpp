#include "runtime/observe/digest.h"

#include <algorithm>
#include <cstring>
#include <fstream>
#include <optional>

#include "findings/transport/feed.h"
#include "support/scramble.h"

namespace warpsan::runtime {
namespace {

using findings::Word;
using streams::Range;

constexpr size_t kWordsAtOnce = 8192, kMostWordsSent = 4 << 20;
// Linux puts programs, their heaps and their mappings here.
constexpr Range kAddresses{0x5500'0000'0000, 0x8000'0000'0000};

std::vector<Range> merged(std::vector<Range> ranges) {
  std::ranges::sort(ranges, {}, &Range::begin);
  std::vector<Range> apart;
  for (const Range& range : ranges) {
    if (apart.empty() || !apart.back().adjoins(range)) apart.push_back(range);
    apart.back() = apart.back().hull(range);
  }
  return apart;
}

/// Gives an address a value that is the same in every run: its offset in an allocation, or 0 in the host's memory.
class Addresses {
 public:
  explicit Addresses(const memory::AddressSpace& memory) : memory_(memory) {}

  uint64_t steady(uint64_t word) {
    if (word < kAddresses.begin || word >= kAddresses.end) [[likely]]
      return word;
    if (!memory_.reserves(word)) return is_mapped(word) ? 0 : word;
    if (!last_ || word - last_->address > last_->size()) last_ = memory_.nearest(word);
    return last_ && word - last_->address <= last_->size() ? word - last_->address : word;
  }

 private:
  /// Reading the list is slow, and most words that look like addresses are pairs of numbers. So it is read again only
  /// for each of the first few effects that ask, and then ever more rarely.
  bool is_mapped(uint64_t address) {
    static auto& mappings = *new std::vector<Range>;
    static uint64_t askers = 0, next_reading = 0;
    if (!std::exchange(has_asked_, true) && askers++ == next_reading) {
      next_reading = askers + askers / 16;
      mappings.clear();
      std::ifstream list("/proc/self/maps");
      for (Range range; (list >> std::hex >> range.begin).ignore() >> range.end; list.ignore(INT32_MAX, '\n'))
        mappings.push_back(range);
    }
    const auto above = std::ranges::upper_bound(mappings, address, {}, &Range::end);
    return above != mappings.end() && above->begin <= address;
  }

  const memory::AddressSpace& memory_;
  std::shared_ptr<memory::Allocation> last_;
  bool has_asked_ = false;
};

/// A bit for each byte of the word that has been written, if only with an undefined value.
unsigned written_bytes(const memory::Allocation& allocation, uint64_t offset) {
  const uint8_t* shadow = allocation.defined.shadow();
  if (shadow == nullptr) return 0xFF;
  const auto of_half = [&](uint64_t at) -> unsigned {
    return at < allocation.size() ? std::min(shadow[at / 4], memory::Definedness::kDefined) : 0;
  };
  return of_half(offset) | of_half(offset + 4) << 4;
}

Word word_at(const memory::Allocation& allocation, uint64_t offset, Range offsets) {
  const Range part = offsets.within({offset, offset + 8});
  const unsigned in_range = ((1U << part.size()) - 1) << (part.begin - offset);
  Word word{.offset = offset, .written = static_cast<uint8_t>(in_range & written_bytes(allocation, offset))};
  if (word.written == 0xFF) [[likely]] {
    std::memcpy(&word.bits, allocation.data + offset, 8);
    return word;
  }
  for (const unsigned byte : EachLane{word.written})
    word.bits |= static_cast<uint64_t>(allocation.data[offset + byte]) << (8 * byte);
  return word;
}

void for_each_word(const memory::Allocation& allocation, const std::vector<Range>& ranges, const auto& visit) {
  for (const Range& range : ranges) {
    const Range offsets =
        Range{range.begin - allocation.address, range.end - allocation.address}.within({0, allocation.size()});
    for (uint64_t offset = offsets.begin / 8 * 8; offset < offsets.end; offset += 8)
      visit(word_at(allocation, offset, offsets));
  }
}

}  // namespace

void send_effect(const Runtime& runtime, findings::Effect effect, const memory::Allocation& allocation,
                 std::vector<Range> ranges) {
  ranges = merged(std::move(ranges));
  Addresses addresses(runtime.memory);
  effect.object = allocation.object;
  for (const Range& range : ranges) effect.bytes += range.size();
  for_each_word(allocation, ranges, [&](const Word& word) {
    const uint64_t place = scramble(word.offset << 8 | word.written), steady = addresses.steady(word.bits);
    const uint64_t plain = scramble(word.bits ^ place);
    effect.plain_digest += plain;
    effect.digest += steady == word.bits ? plain : scramble(steady ^ place);
  });
  findings::Contents contents{.digest = effect.digest};
  findings::send(std::move(effect));

  static auto& wanted = *new std::vector<uint64_t>(runtime.options.wanted_digests);
  if (std::erase(wanted, contents.digest) == 0) return;
  size_t count = 0;
  for_each_word(allocation, ranges, [&](const Word& word) {
    if (++count > kMostWordsSent) return;
    contents.words.push_back({word.offset, addresses.steady(word.bits), word.written});
    if (contents.words.size() < kWordsAtOnce) return;
    findings::send(contents);
    contents.words.clear();
  });
  findings::send(std::move(contents));
}

}  // namespace warpsan::runtime
