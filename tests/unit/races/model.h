// Happens-before as the textbook has it: a full vector clock for each thread, and every access kept for ever.
#pragma once

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <vector>

#include "rig.h"

namespace warpsan::races {

class Model {
 public:
  static constexpr unsigned kBlocks = 3, kWarps = 2, kBlockThreads = kWarps * kWarpSize;

  /// Whether it is in shared memory, and its two sites in rising order.
  using Pair = std::tuple<bool, SiteIndex, SiteIndex>;

  struct Races {
    std::set<Pair> errors, warnings;
    std::set<Pair> stores;  ///< An error or a warning, by their values.
    size_t count = 0;

    std::set<Pair> all() const {
      std::set<Pair> pairs = errors;
      pairs.insert(warnings.begin(), warnings.end());
      pairs.insert(stores.begin(), stores.end());
      return pairs;
    }
  };

  explicit Model(const Kernel& kernel) : kernel_(kernel), threads_(kBlocks * kBlockThreads) {
    for (unsigned id = 0; id < threads_.size(); ++id) threads_[id].view.known[id] = 1;
  }

  /// The races that the access would have, were it played now.
  Races races_of(const Event& event) const {
    Races found;
    add_races(event, found);
    return found;
  }

  void play(const Event& event) {
    switch (event.kind) {
      case Event::Kind::access:
        return access(event);
      case Event::Kind::barrier:
        return meet(block_threads(event.block));
      case Event::Kind::sync_warp:
        return meet(threads_of(event));
      case Event::Kind::fence:
        return fence(event);
      case Event::Kind::arrive:
        return arrive(meetings_[{event.block, event.meeting}], threads_of(event));
      case Event::Kind::depart:
        return depart(meetings_[{event.block, event.meeting}], threads_of(event));
    }
  }

  Races races;

 private:
  struct Vector : std::array<uint16_t, kBlocks * kBlockThreads> {
    Vector() : array{} {}
    void join(const Vector& other) {
      for (size_t i = 0; i < size(); ++i) (*this)[i] = std::max((*this)[i], other[i]);
    }
  };

  struct Sight {
    Vector known, hinted;
    void join(const Sight& other) {
      known.join(other.known);
      hinted.join(other.hinted);
    }
  };

  struct Thread {
    Sight view;
    ByScope<Sight> pending, fenced;
    void join(const Thread& other) {
      view.join(other.view);
      for (const Scope scope : {Scope::block, Scope::device}) {
        pending[scope].join(other.pending[scope]);
        fenced[scope].join(other.fenced[scope]);
      }
    }
  };

  struct Past {
    unsigned thread, time;
    SiteIndex site;
    uint32_t address;
  };

  using Ids = std::vector<unsigned>;
  /// The block that can see it or kBlocks for all, whether it is in shared memory, and its address.
  using FlagKey = std::tuple<unsigned, bool, uint32_t>;

  static unsigned id_of(const Event& event, unsigned lane) {
    return event.block * kBlockThreads + event.warp * kWarpSize + lane;
  }
  static unsigned space_of(const Event& event) { return event.shared ? event.block : kBlocks; }

  static Ids threads_of(const Event& event) {
    Ids ids;
    for (const unsigned lane : EachLane{event.lanes}) ids.push_back(id_of(event, lane));
    return ids;
  }

  static Ids block_threads(unsigned block) {
    Ids ids;
    for (unsigned thread = 0; thread < kBlockThreads; ++thread) ids.push_back(block * kBlockThreads + thread);
    return ids;
  }

  void tick(unsigned id) { ++threads_[id].view.known[id]; }

  void arrive(Thread& meeting, const Ids& ids) {
    for (const unsigned id : ids) {
      meeting.join(threads_[id]);
      tick(id);
    }
  }

  void depart(const Thread& meeting, const Ids& ids) {
    for (const unsigned id : ids) threads_[id].join(meeting);
  }

  void meet(const Ids& ids) {
    Thread meeting;
    arrive(meeting, ids);
    depart(meeting, ids);
  }

  void fence(const Event& event) {
    for (const unsigned id : threads_of(event)) {
      Thread& thread = threads_[id];
      for (const Scope scope : {Scope::block, event.fence.scope}) {
        if (event.fence.acquires) thread.view.join(thread.pending[scope]);
      }
      for (const Scope scope : {Scope::block, event.fence.scope}) {
        if (event.fence.releases) thread.fenced[scope].join(thread.view);
      }
      tick(id);
    }
  }

  Sight flag(const FlagKey& key) const { return flags_.contains(key) ? flags_.at(key) : Sight{}; }

  Thread after_reading(const Event& event, unsigned lane) const {
    const Site& site = kernel_.sites[event.site];
    Thread thread = threads_[id_of(event, lane)];
    if (!site.is_strong() || !site.result_used) return thread;
    for (const Scope scope : {Scope::block, event.shared ? Scope::block : site.scope}) {
      const Sight seen = flag({scope == Scope::block ? event.block : kBlocks, event.shared, event.address_of(lane)});
      (site.acquires ? thread.view : thread.pending[scope]).join(seen);
      thread.view.hinted.join(seen.known);
      thread.view.hinted.join(seen.hinted);
    }
    return thread;
  }

  void publish(const Event& event) {
    const Site& site = kernel_.sites[event.site];
    for (const Scope scope : {Scope::block, Scope::device}) {
      if (scope == Scope::device && event.shared) continue;
      const unsigned audience = scope == Scope::block ? event.block : kBlocks;
      for (const unsigned lane : EachLane{site.operation == Operation::store ? event.lanes : 0}) {
        flags_.erase({audience, event.shared, event.address_of(lane)});
      }
      for (const unsigned lane : EachLane{scope <= site.scope ? event.lanes : 0}) {
        const Thread& thread = threads_[id_of(event, lane)];
        flags_[{audience, event.shared, event.address_of(lane)}].join(site.releases ? thread.view
                                                                                    : thread.fenced[scope]);
      }
    }
    for (const unsigned id : threads_of(event)) tick(id);
  }

  static bool conflict(const Site& a, const Site& b, bool same_block) {
    if (!a.writes() && !b.writes()) return false;
    if (!a.is_strong() || !b.is_strong()) return true;
    const bool both_atomic = (a.is_atomic || a.polls) && (b.is_atomic || b.polls);
    if (both_atomic) return !same_block && (a.scope == Scope::block || b.scope == Scope::block);
    return !a.polls && !b.polls;
  }

  void judge(const Past& past, const Event& event, unsigned lane, const Sight& view, Races& found) const {
    const Site &first = kernel_.sites[past.site], &second = kernel_.sites[event.site];
    const uint32_t address = event.address_of(lane);
    if (past.address >= address + second.bytes || address >= past.address + first.bytes) return;
    if (!conflict(first, second, past.thread / kBlockThreads == event.block)) return;
    if (past.time <= view.known[past.thread]) return;
    const bool hinted = past.time <= view.hinted[past.thread];
    if (hinted && (second.is_atomic || (second.is_volatile && !second.writes()))) return;
    const Pair pair{event.shared, std::min(past.site, event.site), std::max(past.site, event.site)};
    if (hinted) {
      (second.writes() && !second.is_volatile && kernel_.polls ? found.errors : found.warnings).insert(pair);
    } else {
      (first.operation == Operation::store && second.operation == Operation::store ? found.stores : found.errors)
          .insert(pair);
    }
    ++found.count;
  }

  void add_races(const Event& event, Races& found) const {
    const auto& history = history_[space_of(event)];
    std::vector<Past> earlier_lanes;
    for (const unsigned lane : EachLane{event.lanes}) {
      const Sight view = after_reading(event, lane).view;
      for (const Past& past : history[event.address_of(lane) / kWidest]) judge(past, event, lane, view, found);
      for (const Past& past : earlier_lanes) judge(past, event, lane, view, found);
      earlier_lanes.push_back(past_of(event, lane));
    }
  }

  Past past_of(const Event& event, unsigned lane) const {
    const unsigned id = id_of(event, lane);
    return {id, threads_[id].view.known[id], event.site, event.address_of(lane)};
  }

  void read_flags(const Event& event, LaneMask lanes) {
    for (const unsigned lane : EachLane{lanes}) threads_[id_of(event, lane)] = after_reading(event, lane);
  }

  void access(const Event& event) {
    const Site& site = kernel_.sites[event.site];
    add_races(event, races);
    for (const unsigned lane : EachLane{event.lanes}) {
      history_[space_of(event)][event.address_of(lane) / kWidest].push_back(past_of(event, lane));
    }
    if (!site.is_strong()) return;
    read_flags(event, event.lanes);
    if (!site.writes()) return;
    publish(event);
    // The lanes of one atomic update that share an address see one another.
    read_flags(event, lanes_with_company(event));
  }

  static LaneMask lanes_with_company(const Event& event) {
    LaneMask lanes = 0;
    for (const unsigned lane : EachLane{event.lanes}) {
      for (const unsigned other : EachLane{event.lanes & ~lane_bit(lane)}) {
        lanes |= event.address_of(lane) == event.address_of(other) ? lane_bit(lane) : 0;
      }
    }
    return lanes;
  }

  static constexpr unsigned kWidest = 16;

  const Kernel& kernel_;
  std::vector<Thread> threads_;
  std::map<std::pair<unsigned, unsigned>, Thread> meetings_;
  std::map<FlagKey, Sight> flags_;
  std::array<std::array<std::vector<Past>, kMemoryBytes / kWidest>, kBlocks + 1> history_;
};

}  // namespace warpsan::races
