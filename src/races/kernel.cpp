#include "races/kernel.h"

#include <algorithm>
#include <atomic>
#include <optional>

namespace warpsan::races {
namespace {

Strength strength_of(const Site& site) {
  if (!site.is_strong()) return Strength::plain;
  if (site.scope == Scope::block) return Strength::block_atomic;
  if (site.polls || (site.is_volatile && site.tested)) return Strength::polling;
  return site.is_atomic ? Strength::device_atomic : Strength::volatile_data;
}

std::optional<Scope> widest_release(const std::vector<Site>& sites, const std::vector<Fence>& fences) {
  std::optional<Scope> widest;
  if (std::ranges::none_of(sites, [](const Site& site) { return site.is_strong() && site.writes(); })) return widest;
  const auto include = [&](const auto& operation) {
    if (operation.releases) widest = std::max(widest.value_or(Scope::block), operation.scope);
  };
  std::ranges::for_each(sites, include);
  std::ranges::for_each(fences, include);
  return widest;
}

std::atomic<uint64_t> next_serial = 1;

}  // namespace

Kernel::Kernel(std::vector<Site> all_sites, const std::vector<Fence>& fences, Distance meetings)
    : sites(std::move(all_sites)), reach(meetings), serial(next_serial++) {
  for (Site& site : sites) {
    site.index = static_cast<SiteIndex>(classes.size());
    site.access_class = class_of(strength_of(site), site.writes());
    classes.push_back(site.access_class);
    tests_flags |= site.tested;
    polls |= site.polls;
    has_proxy_reads |= site.proxy_read != ProxyRead::none;
    has_volatile_data |= strength_of(site) == Strength::volatile_data;
    has_compare_exchange |= site.operation == Operation::compare_exchange;
  }
  if (const auto widest = widest_release(sites, fences)) {
    hands_over = true;
    may_hold_locks = std::ranges::any_of(sites, [](const Site& site) { return site.swaps() && site.tested; });
    may_lock = std::ranges::any_of(sites, [](const Site& site) { return site.swaps() && site.polls; });
    reach = std::max(reach, *widest == Scope::device ? Distance::device : Distance::block);
  }
}

}  // namespace warpsan::races
