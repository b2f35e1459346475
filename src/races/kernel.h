// What the detector knows of a kernel before it runs.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <vector>

namespace warpsan::races {

using SiteIndex = uint32_t;
inline constexpr uint32_t kNoSite = ~0U;

/// Within one launch, the system is as wide as the device.
enum class Scope : uint8_t { block, device };

/// One T for each scope.
template <class T>
struct ByScope {
  T block{}, device{};

  T& operator[](Scope scope) { return scope == Scope::block ? block : device; }
  const T& operator[](Scope scope) const { return scope == Scope::block ? block : device; }
};

/// How far apart two threads are: the smallest group that holds both.
enum class Distance : uint8_t { thread, warp, block, device };

enum class Operation : uint8_t { load, store, update, exchange, compare_exchange };

enum class Strength : uint8_t {
  plain,
  volatile_data,  ///< Plain data, unless its location turns out to be polled.
  block_atomic,
  device_atomic,
  polling,  ///< It waits for its location to change, or is a volatile test of a flag.
};

/// Accesses of one class conflict with the same others: a strength, and whether they write.
using AccessClass = uint8_t;
using ClassSet = uint32_t;
inline constexpr unsigned kAccessClasses = 10;

constexpr AccessClass class_of(Strength strength, bool writes) {
  return static_cast<AccessClass>(2 * static_cast<unsigned>(strength) + (writes ? 1 : 0));
}
constexpr ClassSet class_bit(AccessClass access) { return ClassSet{1} << access; }
constexpr Strength strength_of(AccessClass access) { return static_cast<Strength>(access / 2); }
constexpr bool writes(AccessClass access) { return access % 2 != 0; }
inline constexpr ClassSet kWritingClasses = 0xAAAAAAAA;
inline constexpr AccessClass kPlainWrite = class_of(Strength::plain, true);

/// Whether two accesses to one byte race unless they are ordered. PTX ISA, "Morally strong operations".
constexpr bool classes_conflict(AccessClass a, AccessClass b, bool same_block) {
  if (!writes(a) && !writes(b)) return false;
  const Strength weaker = strength_of(a < b ? a : b);
  const Strength stronger = strength_of(a < b ? b : a);
  if (weaker == Strength::volatile_data) return stronger != Strength::polling;
  return weaker == Strength::plain || (weaker == Strength::block_atomic && !same_block);
}

/// For each class, those that it conflicts with.
constexpr std::array<ClassSet, kAccessClasses> conflict_table(bool same_block) {
  std::array<ClassSet, kAccessClasses> table{};
  for (AccessClass a = 0; a < kAccessClasses; ++a) {
    for (AccessClass b = 0; b < kAccessClasses; ++b) table[a] |= classes_conflict(a, b, same_block) ? class_bit(b) : 0;
  }
  return table;
}
inline constexpr auto kConflictsInBlock = conflict_table(true);
inline constexpr auto kConflictsAnywhere = conflict_table(false);

/// Whether a class of the one set conflicts with one of the other, within a block.
constexpr bool conflict_in_block(ClassSet some, ClassSet others) {
  ClassSet conflicting = 0;
  for (; some != 0; some &= some - 1) conflicting |= kConflictsInBlock[std::countr_zero(some)];
  return (others & conflicting) != 0;
}

/// Who reads shared memory through the async proxy.
enum class ProxyRead : uint8_t { none, copy, matrix };

/// A memory instruction.
struct Site {
  Operation operation = Operation::load;
  uint8_t bytes = 4;  ///< A power of two. Accesses are aligned to it.
  bool is_volatile = false;
  bool is_atomic = false;  ///< Relaxed or stronger.
  Scope scope = Scope::device;
  bool acquires = false, releases = false;
  bool result_used = false;
  bool tested = false;  ///< Volatile or atomic, and what it reads decides what the thread does next.
  bool polls = false;   ///< It is tested until its location changes.
  ProxyRead proxy_read = ProxyRead::none;

  // Filled in by Kernel.
  SiteIndex index = 0;
  AccessClass access_class = 0;

  bool is_strong() const { return is_volatile || is_atomic; }
  bool reads() const { return operation != Operation::store; }
  bool writes() const { return operation != Operation::load; }
  bool swaps() const { return operation == Operation::exchange || operation == Operation::compare_exchange; }
};

struct Fence {
  uint32_t id = kNoSite;  ///< The caller's own number for it, which comes back in a Race.
  Scope scope = Scope::device;
  bool acquires = true, releases = true;
};

struct Kernel {
  /// `meetings` is how far its barriers reach, leaving out those that stop a whole block: Distance::warp if it has
  /// __syncwarp, Distance::block if it has named barriers or mbarriers, Distance::device if it uses its cluster, and
  /// otherwise Distance::thread.
  Kernel(std::vector<Site> all_sites, const std::vector<Fence>& fences, Distance meetings);

  /// Whether the detector must see the site's accesses even where they cannot race.
  bool may_order(const Site& site) const { return site.is_strong() && (hands_over || tests_flags); }

  std::vector<Site> sites;
  std::vector<AccessClass> classes;  ///< Of each site, packed.
  /// How far one thread can order itself after another, and not after that one's neighbours too. The less it is, the
  /// less history the shadow needs.
  Distance reach;
  bool hands_over = false;  ///< Whether a flag can carry knowledge: there is a strong write, and a fence or a release.
  bool may_hold_locks = false;  ///< A lock is judged by all that its holder touches.
  bool may_lock = false;        ///< It may also wait for one.
  bool tests_flags = false;
  bool polls = false;
  bool has_volatile_data = false;
  bool has_compare_exchange = false;
  bool has_proxy_reads = false;
  uint64_t serial;  ///< Unique in the process.
};

}  // namespace warpsan::races
