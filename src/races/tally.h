// The races that one worker has met, merged by object and pair of sites.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "races/access.h"
#include "races/order/trail.h"
#include "races/race.h"
#include "races/stamp.h"

namespace warpsan::races {

/// A race, and what is needed to find its cause once the launch has ended.
struct Case {
  Race race;
  Distance distance = Distance::thread;
  Time first_time = 0, second_time = 0, second_floor = 0;
  std::vector<Step> waits;  ///< Of the second access's block.
  FenceStep second_fence;
  bool is_sure = false;  ///< It is an error that nothing later in the launch can excuse.

  /// Whether such a race would make a better example. The one that wins does not depend on which was met first.
  bool is_outranked_by(RaceCause cause, Distance apart, uint64_t address) const {
    if (race.count == 0) return true;
    const bool has_cause = cause != RaceCause::unordered, had_cause = race.cause != RaceCause::unordered;
    if (has_cause != had_cause) return has_cause;
    return apart != distance ? apart > distance : address < race.address;
  }
  void merge(const Case& other);
};

struct CaseKey {
  static constexpr uint64_t kAnywhere = ~uint64_t{0};

  SiteIndex low_site = 0, high_site = 0;
  uint64_t object = 0;
  bool is_shared = false;
  bool is_error = true;
  bool overwrites_read = false;  ///< Of another block, in a kernel that polls: see `read_is_over`.
  /// For volatile accesses, which race only if this location is never polled.
  uint64_t unless_polled = kAnywhere;

  bool operator==(const CaseKey&) const = default;

  struct Hash {
    size_t operator()(const CaseKey& key) const {
      return (uint64_t{key.low_site} * 8191 + key.high_site) * 8191 + key.object + key.unless_polled;
    }
  };
};

using Cases = std::unordered_map<CaseKey, Case, CaseKey::Hash>;

/// A site that is no longer checked on an object, which is `bytes` long from `begin` if it is shared.
struct Retirement {
  Case* flood = nullptr;
  uint64_t object = 0, begin = 0, bytes = ~uint64_t{0};
};

struct Tally {
  /// A pair of sites that has raced this often has shown all that it will.
  static constexpr uint64_t kFlood = 5'000;

  Cases cases;
  std::vector<Signal> signals;   ///< Of the blocks that have ended.
  std::vector<uint64_t> polled;  ///< Locations.
  std::vector<SiteIndex> guesses;
  bool complete = true;

  Case& find(const CaseKey& key) {
    Cases::value_type*& recent = recent_[(key.low_site * 3 + key.high_site) % recent_.size()];
    if (recent == nullptr || recent->first != key) recent = &*cases.try_emplace(key).first;
    return recent->second;
  }

  /// The usual compare-exchange loop starts with a plain read, and is right whatever that read returns.
  bool is_first_guess(const Site& read, const Site& write) const {
    return write.is_atomic && std::ranges::find(guesses, read.index) != guesses.end();
  }

  bool has_retirements() const { return !retirements_.empty(); }
  void retire(SiteIndex site, const Retirement& retirement) {
    if (retirements_.size() <= site) retirements_.resize(site + 1);
    retirements_[site] = retirement;
  }
  /// Whether the site is retired from this object. If so the access is taken to race, and widens the flood's extent.
  bool passes_over(const Access& access) {
    if (access.site->index >= retirements_.size()) return false;
    const auto& [flood, object, begin, bytes] = retirements_[access.site->index];
    if (flood == nullptr || access.object != object || access.address - begin >= bytes) return false;
    flood->race.lowest = std::min(flood->race.lowest, access.address);
    flood->race.end = std::max(flood->race.end, access.address + access.span + access.site->bytes);
    return true;
  }
  /// Races between blocks need another cure, so a flood within one block is watched in a few more.
  void recall_for_new_block();

  /// Where many blocks have stored one value, a site need not be checked again while it stores the same.
  bool is_spent(SiteIndex site, uint64_t location) const {
    return !spent_.empty() && spent_[slot_of(site, location)] == std::pair(site, location);
  }
  void spend(SiteIndex site, uint64_t location) {
    spent_.resize(kSpentSlots, {kNoSite, 0});
    spent_[slot_of(site, location)] = {site, location};
  }

  void clear();
  /// Empties `other`.
  void absorb(Tally& other);

 private:
  static constexpr size_t kSpentSlots = 8192;
  static size_t slot_of(SiteIndex site, uint64_t location) { return (location / 4 + site * 2731) % kSpentSlots; }

  std::array<Cases::value_type*, 8> recent_{};
  std::vector<std::pair<SiteIndex, uint64_t>> spent_;
  std::vector<Retirement> retirements_;  ///< By site.
};

/// Drops what turned out to be no race, and finds the cause of the rest.
Outcome conclude(Tally& tally, const Kernel& kernel);

}  // namespace warpsan::races
