// Each allocation starts in the second quarter of a slot: a range of reserved addresses at least four times its size.
// A freed slot keeps its record, and is used again only when many slots of its shape have been freed after it.
#include "memory/address_space.h"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <span>
#include <utility>

#include "memory/fork_lock.h"
#include "memory/host_view.h"
#include "memory/pools.h"
#include "memory/storage.h"
#include "memory/thread_sanitizer.h"
#include "support/align.h"
#include "support/host_tools.h"
#include "support/page.h"

namespace warpsan::memory {
namespace {

using findings::ObjectKind;

constexpr uint64_t kLargestAllocation = 1ULL << 42;
constexpr uint64_t kAllAddresses = 1ULL << 47;
constexpr uint64_t kRegionBytes = 1ULL << 38;
constexpr uint64_t kNarrowSlot = 1 << 20;
// The first allocations get slots that no 32-bit index can leave. A binary may have many variables, so they get fewer.
constexpr uint64_t kVastSlot = 1ULL << 37, kVastSlots = 128, kVastSlotsForVariables = 32;
// Linux and CUDA put nothing here, so no stray pointer in a capture from another process lands in a slot.
constexpr uint64_t kUnusualAddress = 0x2000'0000'0000;

/// How freely addresses are spent.
struct Budget {
  uint64_t region_bytes = kRegionBytes;
  uint64_t first_address = 0;  ///< A hint.
  /// Slots become narrower once very many allocations are live.
  uint64_t wide_slot = 256 << 20, most_wide_slots = 16384;
  uint64_t quarantined_addresses = 1ULL << 41;  ///< For each shape of slot.
};

/// valgrind leaves a program 2^37 addresses, warns of each mapping above 256 MiB, and would put them so low that a
/// pointer could be taken for an integer.
Budget budget() { return is_under_valgrind() ? Budget{256 << 20, 1ULL << 33, 16 << 20, 512, 1ULL << 31} : Budget{}; }

// Opening part of a slot to the host adds two mappings, and Linux allows about 65,000. Beyond this many, pinned and
// managed memory goes into slots that are open as a whole, where the host's stray accesses are not noticed.
constexpr uint64_t kMostGuardedHostSlots = 8192;
constexpr uint64_t kOpenSlot = 4 * kPage;

// Small pinned and managed allocations are mapped twice, so that kernels need not open pages that are closed to the
// host. Each mapping counts as memory in use, so only the first few are.
constexpr uint64_t kLargestMappedTwice = 512 << 10, kMostMappedTwice = 64;

// For each shape of slot.
constexpr uint64_t kQuarantinedSlots = 8192;

void* as_pointer(uint64_t address) { return reinterpret_cast<void*>(address); }

bool is_open_to_host(ObjectKind kind) { return kind == ObjectKind::pinned || kind == ObjectKind::managed; }
bool is_variable(ObjectKind kind) {
  return kind == ObjectKind::global_variable || kind == ObjectKind::constant_variable;
}

struct Record : Allocation {
  Storage storage;
};

struct SlotShape {
  uint64_t span = 0;
  bool open = false;

  auto operator<=>(const SlotShape&) const = default;
};

struct Slot {
  uint64_t start = 0;
  SlotShape shape;
  uint64_t address = 0;  ///< Of each allocation that it gets.
  std::shared_ptr<Record> record;
};

/// A wrong index is often out by a power of two, and must not land on another allocation for that.
uint64_t offset_in_slot(uint64_t span, uint64_t slot_number) {
  constexpr uint64_t kSteps = 32, kOddPeriod = kSteps - 1;
  return span / 4 + span / 4 / kSteps / kPage * kPage * (slot_number % kOddPeriod);
}

/// Reserved addresses, handed out once each.
class Regions {
 public:
  explicit Regions(int protection) : protection_(protection) {}
  ~Regions() {
    for (const auto& [start, bytes] : mappings()) munmap(as_pointer(start), bytes);
  }
  Regions(const Regions&) = delete;
  Regions& operator=(const Regions&) = delete;

  std::optional<uint64_t> carve(uint64_t span) {
    if (end_ - next_ < span && !reserve(span)) return std::nullopt;
    next_ += span;
    return next_ - span;
  }

  /// Takes less than a whole region where `ulimit -v` or a sanitizer leaves no room for one.
  bool reserve(uint64_t least) {
    if (count_ == mappings_.size()) return false;
    for (uint64_t bytes = std::max(budget().region_bytes, least); bytes >= least; bytes /= 2) {
      void* hint = as_pointer(first_address == 0 ? 0 : std::max(first_address, end_));
      void* start = mmap(hint, bytes, protection_, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
      if (start != MAP_FAILED) {
        madvise(start, bytes, MADV_NOHUGEPAGE);
        next_ = reinterpret_cast<uintptr_t>(start);
        end_ = next_ + bytes;
        mappings_[count_] = {next_, bytes};
        ++count_;
        return true;
      }
    }
    return false;
  }

  bool contain(uint64_t address) const {
    return std::ranges::any_of(mappings(),
                               [&](const Mapping& mapping) { return address - mapping.start < mapping.bytes; });
  }

  uint64_t first_address = budget().first_address;  ///< A wish; 0 for none.

 private:
  struct Mapping {
    uint64_t start, bytes;
  };

  std::span<const Mapping> mappings() const { return std::span(mappings_).first(count_); }

  int protection_;
  uint64_t next_ = 0, end_ = 0;
  std::array<Mapping, kAllAddresses / kRegionBytes> mappings_{};
  std::atomic<size_t> count_ = 0;
};

/// The entry with the highest key that is not above `address`, or null.
template <typename Map>
auto* at_or_below(Map& map, uint64_t address) {
  auto above = map.upper_bound(address);
  return above == map.begin() ? nullptr : &std::prev(above)->second;
}

std::byte* open_to_host(const Slot& slot, Record& record, uint64_t size, bool twice) {
  if (!slot.shape.open) {
    void* start = as_pointer(record.address - kPage);
    const uint64_t bytes = kPage + align_up(size + Storage::kSlack, kPage);
    if (std::byte* second = twice ? record.storage.acquire_twice(start, bytes) : nullptr) return second + kPage;
    if (mprotect(start, bytes, PROT_READ | PROT_WRITE) != 0) return nullptr;
    choose_page_size(start, bytes);
  }
  return static_cast<std::byte*>(as_pointer(record.address));
}

void close_to_host(const Slot& slot) {
  if (slot.shape.open) {
    madvise(as_pointer(slot.start), slot.shape.span, MADV_DONTNEED);
  } else {
    map_lazily(as_pointer(slot.start), slot.shape.span, PROT_NONE);
    madvise(as_pointer(slot.start), slot.shape.span, MADV_NOHUGEPAGE);  // Or it would not merge with its neighbours.
  }
}

std::shared_ptr<Record> without_bytes(const Allocation& freed) {
  auto record = std::make_shared<Record>();
  record->address = freed.address;
  record->object = freed.object;
  record->live = false;
  return record;
}

}  // namespace

std::shared_mutex& address_space_lock() {
  static std::shared_mutex lock;
  return lock;
}

struct AddressSpace::State {
  Slot* take_slot(const findings::Object& object) {
    const bool open = is_open_to_host(object.kind) && live_host_slots >= kMostGuardedHostSlots;
    const bool narrow = object.kind == ObjectKind::device_heap || live_slots >= budget().most_wide_slots;
    const uint64_t closed_span = narrow ? kNarrowSlot : budget().wide_slot;
    const SlotShape shape{std::bit_ceil(std::max(open ? kOpenSlot : closed_span, 4 * object.size)), open};
    const uint64_t kept_for_others = is_variable(object.kind) ? kVastSlots - kVastSlotsForVariables : 0;
    if (!open && !narrow && shape.span < kVastSlot && vast_slots_left > kept_for_others) {
      --vast_slots_left;
      if (Slot* slot = new_slot({kVastSlot})) return slot;
    }

    std::deque<Slot*>& freed = quarantine[shape];
    if (freed.size() <= std::min(kQuarantinedSlots, budget().quarantined_addresses / shape.span)) {
      if (Slot* slot = new_slot(shape)) return slot;
      if (freed.empty()) return nullptr;
    }
    Slot* oldest = freed.front();
    freed.pop_front();
    return oldest;
  }

  Slot* new_slot(SlotShape shape) {
    const auto start = (shape.open ? open_regions : closed_regions).carve(shape.span);
    if (!start) return nullptr;
    const Slot slot{*start, shape, *start + offset_in_slot(shape.span, slots.size())};
    return &slots.emplace_hint(slots.end(), *start, slot)->second;
  }

  std::shared_ptr<Allocation> nearest_adopted(uint64_t address) const {
    const auto* below = at_or_below(adopted, address);
    // A GPU is given the whole pages that registered memory touches.
    if (below != nullptr && address < align_up((*below)->address + (*below)->size(), kPage)) return *below;
    const auto above = adopted.upper_bound(address);
    return above != adopted.end() && above->first / kPage == address / kPage ? above->second : nullptr;
  }

  std::shared_ptr<Allocation> nearest_whole(uint64_t address) const {
    const Slot* slot = at_or_below(slots, address);
    if (slot != nullptr && address - slot->start < slot->shape.span) return slot->record;
    return nearest_adopted(address);
  }

  std::shared_mutex& mutex = address_space_lock();
  Regions closed_regions{PROT_NONE};
  Regions open_regions{PROT_READ | PROT_WRITE};
  std::map<uint64_t, Slot> slots;
  std::map<SlotShape, std::deque<Slot*>> quarantine;  ///< Oldest first.
  std::map<uint64_t, std::shared_ptr<Allocation>> adopted;
  Pools pools;
  uint64_t live_slots = 0, live_host_slots = 0, vast_slots_left = 0;
  uint64_t last_id = 0;
};

AddressSpace::AddressSpace(Placement placement) : state_(std::make_unique<State>()) {
  if (is_under_valgrind()) return;
  if (placement == Placement::unusual) state_->closed_regions.first_address = kUnusualAddress;
  // `ulimit -v` and ThreadSanitizer leave no room for these.
  if (state_->closed_regions.reserve(kVastSlots * kVastSlot)) state_->vast_slots_left = kVastSlots;
}
AddressSpace::~AddressSpace() = default;

std::shared_ptr<Allocation> AddressSpace::allocate(findings::Object object) {
  if (object.size > kLargestAllocation) return nullptr;
  const std::unique_lock lock(state_->mutex);
  Slot* slot = state_->take_slot(object);
  if (slot == nullptr) return nullptr;

  const bool for_host = is_open_to_host(object.kind);
  object.id = ++state_->last_id;
  auto record = std::make_shared<Record>();
  record->address = slot->address;
  record->surroundings_begin = slot->start;
  record->surroundings_end = slot->start + slot->shape.span;
  const bool twice = object.size <= kLargestMappedTwice && state_->live_host_slots < kMostMappedTwice;
  record->data = for_host ? open_to_host(*slot, *record, object.size, twice)
                          : record->storage.acquire(object.size, is_variable(object.kind), object.id);
  if (record->data == nullptr) {
    state_->quarantine[slot->shape].push_front(slot);
    return nullptr;
  }
  allow_races(record->data, object.size);
  record->object = std::move(object);
  start_definedness(*record);
  slot->record = record;
  ++state_->live_slots;
  if (for_host) ++state_->live_host_slots;
  return record;
}

std::shared_ptr<Allocation> AddressSpace::adopt(void* start, findings::Object object) {
  const std::unique_lock lock(state_->mutex);
  auto allocation = std::make_shared<Allocation>();
  allocation->address = reinterpret_cast<uintptr_t>(start);
  allocation->data = static_cast<std::byte*>(start);
  allocation->surroundings_begin = allocation->address;
  allocation->surroundings_end = allocation->address + object.size;
  allocation->object = std::move(object);
  allocation->object.id = ++state_->last_id;
  start_definedness(*allocation);
  state_->adopted[allocation->address] = allocation;
  return allocation;
}

bool AddressSpace::release(Allocation& allocation, findings::Origin freed) {
  const std::unique_lock lock(state_->mutex);
  if (!allocation.live) return false;
  if (allocation.object.is_piece) {
    state_->pools.release(allocation, freed);
    return true;
  }
  allocation.object.freed = std::move(freed);
  allocation.live = false;
  state_->pools.drop_all_in(allocation);

  const ObjectKind kind = allocation.object.kind;
  if (kind == ObjectKind::registered) {
    allocation.data = nullptr;
    state_->adopted.extract(allocation.address);
    return true;
  }
  Slot& slot = *at_or_below(state_->slots, allocation.address);
  if (kind == ObjectKind::device_heap) {
    // Other warps may be in the middle of an access: the bytes go with the last pointer to the record.
    slot.record = without_bytes(allocation);
  } else {
    allocation.data = nullptr;
    slot.record->storage.reset();
    allocation.defined.release();
  }
  if (is_open_to_host(kind)) {
    close_to_host(slot);
    --state_->live_host_slots;
  }
  --state_->live_slots;
  state_->quarantine[slot.shape].push_back(&slot);
  return true;
}

bool AddressSpace::open_pool(uint64_t address, uint64_t bytes) {
  const std::unique_lock lock(state_->mutex);
  const auto whole = state_->nearest_whole(address);
  return whole && state_->pools.open(whole, address, bytes);
}

void AddressSpace::empty_pool(uint64_t address, bool closes, const findings::Origin& freed) {
  const std::unique_lock lock(state_->mutex);
  if (const auto whole = state_->nearest_whole(address)) state_->pools.empty(whole, address, closes, freed);
}

std::shared_ptr<Allocation> AddressSpace::cut_piece(uint64_t address, findings::Object object) {
  const std::unique_lock lock(state_->mutex);
  const auto whole = state_->nearest_whole(address);
  object.id = ++state_->last_id;
  return whole ? state_->pools.cut(whole, address, std::move(object)) : nullptr;
}

bool AddressSpace::reserves(uint64_t address) const {
  return state_->closed_regions.contain(address) || state_->open_regions.contain(address);
}

std::shared_ptr<Allocation> AddressSpace::nearest(uint64_t address) const {
  const std::shared_lock lock(state_->mutex);
  auto whole = state_->nearest_whole(address);
  return whole ? state_->pools.nearest(std::move(whole), address) : nullptr;
}

std::shared_ptr<Allocation> AddressSpace::nearest_whole(uint64_t address) const {
  const std::shared_lock lock(state_->mutex);
  return state_->nearest_whole(address);
}

std::vector<std::shared_ptr<Allocation>> AddressSpace::live_allocations() const {
  const std::shared_lock lock(state_->mutex);
  std::vector<std::shared_ptr<Allocation>> live;
  for (const auto& [start, slot] : state_->slots) {
    if (slot.record && slot.record->live) live.push_back(slot.record);
  }
  for (const auto& [start, allocation] : state_->adopted) live.push_back(allocation);
  std::ranges::sort(live, {}, [](const auto& allocation) { return allocation->object.id; });
  return live;
}

}  // namespace warpsan::memory
