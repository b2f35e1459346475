#include "races/shadow/crowd.h"

#include <algorithm>
#include <cstring>

namespace warpsan::races {
namespace {

constexpr size_t kFewestBytes = 128;
/// Small crowds are not counted against the launch's budget, so that workers seldom meet at the counter.
constexpr size_t kUncountedBytes = 512;

void count_bytes(Judge& judge, size_t bytes, int sign) {
  if (bytes > kUncountedBytes) judge.launch().crowd_bytes += sign * static_cast<int64_t>(bytes);
}

}  // namespace

Crowd& Crowd::allocate(size_t bytes, AccessClass access_class, Judge& judge, Arena& arena) {
  count_bytes(judge, bytes, 1);
  auto* crowd = arena.allocate_zeroed<Crowd>(bytes);
  crowd->bytes_ = bytes;
  crowd->class_ = access_class;
  return *crowd;
}

Stamp Crowd::create(AccessClass access_class, Judge& judge, Arena& arena) {
  return allocate(kFewestBytes, access_class, judge, arena).as_cell();
}

Stamp Crowd::clone(Judge& judge, Arena& arena) const {
  Crowd& copy = allocate(bytes_, class_, judge, arena);
  std::memcpy(&copy, this, bytes_);
  return copy.as_cell();
}

void Crowd::destroy(Judge& judge, Arena& arena) {
  count_bytes(judge, bytes_, -1);
  arena.recycle(this, bytes_);
}

void Crowd::insert(Stamp stamp, const StampLayout& layout) {
  auto* slots = reinterpret_cast<Stamp*>(this + 1);
  const auto key_of = [&](Stamp member) { return layout.identity(member) | (member & kWholeWarp); };
  const uint64_t key = key_of(stamp);
  const size_t home = (key * 0x9e3779b97f4a7c15 >> 32) * capacity() >> 32;
  const auto next = [&](size_t slot) { return slot + 1 == capacity() ? 0 : slot + 1; };
  size_t slot = home;
  while (slots[slot] != 0 && key_of(slots[slot]) != key) slot = next(slot);
  if (slots[slot] != 0) {
    slots[slot] = std::max(slots[slot], stamp);
  } else if (is_full()) {
    for (slot = home; slots[slot] == 0;) slot = next(slot);
    slots[slot] = stamp;
  } else {
    slots[slot] = stamp;
    ++count_;
  }
  if (founder_ == 0) founder_ = stamp;
  if (stranger_ == 0 && layout.block(stamp) != layout.block(founder_)) stranger_ = stamp;
  passed_ = 0;
}

Stamp Crowd::add(Stamp stamp, Judge& judge, Arena& arena) {
  Crowd* crowd = this;
  if (is_full() && bytes_ < kMostBytes && (bytes_ < kUncountedBytes || judge.launch().crowd_bytes < kLaunchBytes)) {
    crowd = &allocate(2 * bytes_, class_, judge, arena);
    for (const Stamp member : stamps()) {
      if (member != 0) crowd->insert(member, judge.layout());
    }
    destroy(judge, arena);
  }
  crowd->insert(stamp, judge.layout());
  return crowd->as_cell();
}

Stamp Crowd::stranger_to(Stamp stamp, const StampLayout& layout) const {
  return layout.block(founder_) != layout.block(stamp) ? founder_ : stranger_;
}

Relation Crowd::compare(Stamp later, Judge& judge, const Access& access, uint64_t address, uint32_t bytes) {
  const Ordering& order = judge.order();
  if (!classes_conflict(class_, access.site->access_class, stranger_to(later, judge.layout()) == 0)) {
    return Relation::tolerated;
  }
  const Stamp barrier = judge.layout().pack(order.block(), 0, 0, order.floor());
  if (passed_ == barrier) return Relation::ordered;
  Relation worst = Relation::ordered;
  bool all_passed = true;
  for (const Stamp member : stamps()) {
    if (member == 0 || judge.precedes_block(member)) continue;
    all_passed = false;
    worst = std::max(worst, judge.compare(member, later, access, address, bytes));
    if (worst >= Relation::alike) return worst;
  }
  if (all_passed) passed_ = barrier;
  return worst;
}

}  // namespace warpsan::races
