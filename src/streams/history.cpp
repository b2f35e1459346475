#include "streams/history.h"

#include <algorithm>

namespace warpsan::streams {
namespace {

constexpr size_t kLeastSweep = 64;

bool take_turns(Use a, Use b) { return (a == Use::poll && writes(b)) || (b == Use::poll && writes(a)); }

Range in_page(uint64_t page, Range part) { return {page * kPage + part.begin, page * kPage + part.end}; }

}  // namespace

/// Leaps over the other uses, so that readers do not go through the entries of thousands of other readers.
History::Entries::const_iterator History::next_with(Entries::const_iterator from, uint64_t page,
                                                    const auto& is_wanted) const {
  while (from != entries_.end() && from->first.page == page) {
    if (is_wanted(from->first.use)) return from;
    from = entries_.lower_bound({page, static_cast<Use>(static_cast<int>(from->first.use) + 1)});
  }
  return entries_.end();
}

void History::for_each_unordered(StreamId stream, const Touch& touch, bool (*is_wanted)(Use, Use),
                                 const auto& visit) const {
  const auto matters = [&](Use use) { return is_wanted(use, touch.use); };
  touch.bytes->for_each_page([&](uint64_t page, const PageBytes& bytes) {
    for (auto entry = next_with(entries_.lower_bound({page}), page, matters); entry != entries_.end();
         entry = next_with(std::next(entry), page, matters)) {
      const Key& key = entry->first;
      if (order_.precedes(key.epoch(), stream)) continue;
      const Range shared = entry->second.first_overlap(bytes);
      if (!shared.empty()) visit(Pending{key.use, key.source, key.epoch(), in_page(page, shared)});
    }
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

/// Takes the bytes from the entries that the one with this key makes needless.
void History::replace(const Key& key, const PageBytes& bytes) {
  const bool replaces_all = key.use == Use::write;
  const Key first = replaces_all ? Key{key.page} : Key{key.page, key.use, key.stream, key.source};
  const Key end = replaces_all ? Key{key.page + 1} : key;
  for (auto entry = entries_.lower_bound(first); entry != entries_.end() && entry->first < end;) {
    const Epoch epoch = entry->first.epoch();
    if (epoch != key.epoch() && order_.precedes(epoch, key.stream)) entry->second.remove(bytes);
    entry = entry->second.empty() ? entries_.erase(entry) : std::next(entry);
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
    touch.bytes->for_each_page([&](uint64_t page, const PageBytes& bytes) {
      const Key key{page, touch.use, epoch.stream, touch.source, epoch.tick};
      replace(key, bytes);
      const auto [entry, is_new] = entries_.try_emplace(key);
      entry->second.add(bytes);
      if (is_new) log(key);
    });
  }
}

void History::for_each_pending(Range range, const std::function<void(const Pending&)>& visit) const {
  for (auto entry = entries_.lower_bound({range.begin / kPage});
       entry != entries_.end() && entry->first.page * kPage < range.end; ++entry) {
    const Key& key = entry->first;
    const Range shared = entry->second.first_overlap(PageBytes(part_in(range, key.page)));
    if (!shared.empty() && !order_.is_complete(key.epoch())) {
      visit({key.use, key.source, key.epoch(), in_page(key.page, shared)});
    }
  }
}

void History::forget(Range range) {
  auto entry = entries_.lower_bound({range.begin / kPage});
  while (entry != entries_.end() && entry->first.page * kPage < range.end) {
    entry->second.remove(PageBytes(part_in(range, entry->first.page)));
    entry = entry->second.empty() ? entries_.erase(entry) : std::next(entry);
  }
}

void History::drop_completed(const std::function<void(uint64_t)>& changed) {
  for (const StreamId stream : order_.advanced) {
    if (stream >= logs_.size()) continue;
    for (auto& keys = logs_[stream].keys; !keys.empty() && order_.is_complete(keys.front().epoch()); keys.pop_front()) {
      if (entries_.erase(keys.front()) != 0) changed(keys.front().page);
    }
  }
  order_.advanced.clear();
}

bool History::page_can_race(uint64_t page, Use use) const {
  const auto matters = [&](Use pending) { return can_race(pending, use); };
  return next_with(entries_.lower_bound({page}), page, matters) != entries_.end();
}

size_t History::size() const {
  size_t count = entries_.size();
  for (const Log& log : logs_) count += log.keys.size();
  return count;
}

}  // namespace warpsan::streams
