#include "streams/history.h"

#include <algorithm>
#include <array>
#include <bit>

namespace warpsan::streams {
namespace {

constexpr size_t kLeastSweep = 64;
/// So many other sources of a write's own epoch are kept, for a report to name. Each write has to go through them.
constexpr size_t kMostPeers = 64;

bool take_turns(Use a, Use b) { return (a == Use::poll && writes(b)) || (b == Use::poll && writes(a)); }

// A segment has a place for each page, and then one for the entries that span several.
constexpr uint64_t kPlaces = kSegmentPages + 1;

uint64_t segment_of(uint64_t place) { return place / kPlaces; }

uint64_t place_for(uint64_t segment, Range part) {
  const Range pages = part.in_units(kPage);
  return segment * kPlaces + (pages.size() == 1 ? pages.begin : kSegmentPages);
}

std::array<Range, 2> places_near(uint64_t segment, Range part) {
  const uint64_t first = segment * kPlaces;
  const Range pages = part.in_units(kPage);
  return {{{first + pages.begin, first + pages.end}, {first + kSegmentPages, first + kPlaces}}};
}

}  // namespace

/// Leaps over the other uses, so that readers do not go through the entries of thousands of other readers.
void History::for_each_near(uint64_t segment, Range part, const auto& is_wanted, const auto& visit) const {
  for (const Range places : places_near(segment, part)) {
    for (auto entry = entries_.lower_bound({places.begin});
         entry != entries_.end() && entry->first.place < places.end;) {
      const auto& [key, bytes] = *entry;
      if (!is_wanted(key.use)) {
        entry = entries_.lower_bound({key.place, static_cast<Use>(static_cast<int>(key.use) + 1)});
      } else if (visit(key, bytes)) {
        ++entry;
      } else {
        return;
      }
    }
  }
}

void History::for_each_used_segment(Range range, const auto& visit) const {
  for (auto [segment, end] = range.in_units(kSegment); segment < end; ++segment) {
    const auto entry = entries_.lower_bound({segment * kPlaces});
    if (entry == entries_.end()) return;
    segment = segment_of(entry->first.place);
    if (const Range part = part_in(range, segment); !part.empty()) visit(segment, SegmentBytes(part));
  }
}

void History::for_each_unordered(StreamId stream, const Touch& touch, bool (*is_wanted)(Use, Use),
                                 const auto& visit) const {
  const auto matters = [&](Use use) { return is_wanted(use, touch.use); };
  touch.bytes->for_each_segment([&](uint64_t segment, const SegmentBytes& bytes) {
    for_each_near(segment, bytes.hull(), matters, [&](const Key& key, const SegmentBytes& earlier) {
      const Range shared = order_.precedes(key.epoch(), stream) ? Range{} : earlier.first_overlap(bytes);
      if (!shared.empty()) visit(Pending{key.use, key.source, key.epoch(), addresses_of(shared, segment)});
      return true;
    });
  });
}

std::vector<Race> History::judge(StreamId stream, std::span<const Touch> touches) {
  std::vector<Race> races;
  if (order_.is_alone(stream)) return races;
  for (const Touch& touch : touches) {
    for_each_unordered(stream, touch, take_turns,
                       [&](const Pending& partner) { order_.wait_for(stream, order_.end_of(partner.epoch)); });
  }
  for (size_t index = 0; index < touches.size(); ++index) {
    std::map<Source, Pending> rivals;
    for_each_unordered(stream, touches[index], can_race, [&](const Pending& rival) {
      Pending& known = rivals.try_emplace(rival.source, rival).first->second;
      if (known.epoch == rival.epoch && known.bytes.end == rival.bytes.begin) known.bytes.end = rival.bytes.end;
    });
    for (const auto& [source, rival] : rivals) races.push_back({rival, index});
  }
  return races;
}

void History::remove(const Key& first, const Key& end, const SegmentBytes& bytes, const auto& is_wanted) {
  for (auto entry = entries_.lower_bound(first); entry != entries_.end() && entry->first < end;) {
    if (is_wanted(entry->first)) entry->second.remove(bytes);
    entry = entry->second.empty() ? entries_.erase(entry) : std::next(entry);
  }
}

/// Takes the bytes from the entries that the one with this key makes needless.
void History::replace(const Key& key, const SegmentBytes& bytes) {
  size_t peers = 0;
  const auto is_earlier = [&](const Key& other) {
    if (other.epoch() != key.epoch()) return order_.precedes(other.epoch(), key.stream);
    return other != key && ++peers > kMostPeers;
  };
  if (key.use != Use::write) return remove({key.place, key.use, key.stream, key.source}, key, bytes, is_earlier);
  for (const Range places : places_near(segment_of(key.place), bytes.hull())) {
    remove({places.begin}, {places.end}, bytes, is_earlier);
  }
}

void History::log(const Key& key) {
  if (key.stream >= logs_.size()) logs_.resize(key.stream + 1);
  Log& log = logs_[key.stream];
  log.keys.push_back(key);
  if (log.keys.size() < log.next_sweep) return;
  std::erase_if(log.keys, [&](const Key& old) { return !entries_.contains(old); });
  log.next_sweep = std::max(kLeastSweep, 2 * log.keys.size());
}

void History::remember(Epoch epoch, std::span<const Touch> touches) {
  for (const Touch& touch : touches) {
    touch.bytes->for_each_segment([&](uint64_t segment, const SegmentBytes& bytes) {
      const Key key{place_for(segment, bytes.hull()), touch.use, epoch.stream, touch.source, epoch.tick};
      replace(key, bytes);
      const auto [entry, is_new] = entries_.try_emplace(key);
      entry->second.add(bytes);
      if (is_new) log(key);
    });
  }
}

void History::for_each_pending(Range range, const std::function<void(const Pending&)>& visit) const {
  const auto any_use = [](Use) { return true; };
  for_each_used_segment(range, [&](uint64_t segment, const SegmentBytes& wanted) {
    for_each_near(segment, wanted.hull(), any_use, [&](const Key& key, const SegmentBytes& bytes) {
      const Range shared = order_.is_complete(key.epoch()) ? Range{} : bytes.first_overlap(wanted);
      if (!shared.empty()) visit({key.use, key.source, key.epoch(), addresses_of(shared, segment)});
      return true;
    });
  });
}

void History::forget(Range range) {
  for_each_used_segment(range, [&](uint64_t segment, const SegmentBytes& gone) {
    remove({segment * kPlaces}, {(segment + 1) * kPlaces}, gone, [](const Key&) { return true; });
  });
}

void History::drop_completed(const std::function<void(uint64_t, PageMask)>& changed) {
  for (const StreamId stream : order_.advanced) {
    if (stream >= logs_.size()) continue;
    for (auto& keys = logs_[stream].keys; !keys.empty() && order_.is_complete(keys.front().epoch()); keys.pop_front()) {
      if (const auto entry = entries_.extract(keys.front()))
        changed(segment_of(entry.key().place), entry.mapped().pages());
    }
  }
  order_.advanced.clear();
}

PageMask History::pages_that_can_race(uint64_t segment, PageMask pages, Use use) const {
  const Range part{std::countr_zero(pages) * kPage, std::bit_width(pages) * kPage};
  const auto matters = [&](Use pending) { return can_race(pending, use); };
  PageMask found = 0;
  for_each_near(segment, part, matters, [&](const Key&, const SegmentBytes& bytes) {
    found |= bytes.pages() & pages;
    return found != pages;
  });
  return found;
}

size_t History::size() const {
  size_t count = entries_.size();
  for (const Log& log : logs_) count += log.keys.size();
  return count;
}

}  // namespace warpsan::streams
