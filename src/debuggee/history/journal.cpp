#include "debuggee/history/journal.h"

#include <thread>

#include "debuggee/history/parts.h"
#include "engine/run/grid.h"
#include "support/align.h"

namespace warpsan::debuggee {

void Undo::exchange() {
  for (auto& [pages, room] : shares) {
    for (SavedPage& page : pages) page.exchange(room);
  }
  for (const auto& allocation : allocations) {
    if (allocation->live) allocation->defined.refresh();
  }
}

uint64_t Undo::memory() const {
  uint64_t bytes = 0;
  for (const Share& share : shares) {
    for (const SavedPage& page : share.pages) bytes += page.memory();
  }
  return bytes;
}

std::atomic<uint32_t>* Journal::Stamps::of(const std::shared_ptr<memory::Allocation>& allocation) {
  const std::scoped_lock lock(mutex_);
  Entry& entry = by_id_[allocation->object.id];
  if (entry.pages.empty())
    entry = {allocation, std::vector<std::atomic<uint32_t>>(divide_up(allocation->size(), SavedPage::kBytes))};
  return entry.pages.data();
}

void Journal::Stamps::forget_freed() {
  if (by_id_.size() <= 2 * size_after_sweep_) return;
  std::erase_if(by_id_, [](const auto& each) { return each.second.allocation.expired(); });
  size_after_sweep_ = by_id_.size();
}

void Journal::listen_to_stores(engine::Kernel& kernel) {
  for (const engine::AccessSite& site : kernel.accesses) {
    isa::Handler& handler = kernel.ops[site.pc].handler;
    if (site.access.kind != findings::AccessKind::read && engine::is_global(site.access) && handler == site.direct)
      handler = store;
  }
}

Journal::Journal(const engine::Launch& launch, Stamps& stamps, bool are_blocks_unordered)
    : stamps_(stamps),
      are_blocks_unordered_(are_blocks_unordered),
      stamp_(stamps.last_stamp_ += 2),
      shares_(engine::thread_count(launch.workers)) {}

void Journal::store(const isa::Op* op, isa::Lanes& lanes) {
  engine::Warp& warp = engine::Warp::of(lanes);
  const engine::AccessSite& site = engine::site_of(op, warp);
  Journal& journal = *static_cast<Keeper*>(warp.block->worker->grid.launch.inspector)->journal;
  for_each_part(warp, site, [&](const engine::Part& part) {
    if (part.region->allocation != nullptr) journal.add(warp, site, part);
  });
  site.direct(op, lanes);
}

void Journal::add(const engine::Warp& warp, const engine::AccessSite& site, const engine::Part& part) {
  std::unique_ptr<WorkersShare>& own = shares_[warp.block->worker->number];
  if (!own) own = std::make_unique<WorkersShare>();
  WorkersShare& share = *own;
  if (share.last == nullptr || share.last->allocation.get() != part.region->allocation) {
    share.last = &share.by_id[part.region->allocation->object.id];
    if (!share.last->allocation) {
      share.last->allocation = warp.kernel->memory.nearest(part.region->address);
      share.last->stamps = stamps_.of(share.last->allocation);
    }
  }
  share.last->log.add(warp, site, part, are_blocks_unordered_);

  // An aligned element lies in one page, unless its allocation is a piece of a pool.
  const std::atomic<uint32_t>* stamps = share.last->stamps;
  const auto keep = [&](uint64_t byte) {
    const uint64_t page = byte / SavedPage::kBytes;
    if (stamps[page].load(std::memory_order_acquire) != stamp_) save(share, page);
  };
  const uint64_t last_byte = site.access.bytes() - 1;
  if (part.pattern.span + last_byte < SavedPage::kBytes) {
    keep(part.offset);
    return keep(part.offset + part.pattern.span + last_byte);
  }
  for (const unsigned lane : EachLane{part.lanes}) {
    keep(part.offset + part.pattern.offsets[lane]);
    if (part.region->address % site.access.bytes() != 0) keep(part.offset + part.pattern.offsets[lane] + last_byte);
  }
}

void Journal::save(WorkersShare& share, uint64_t page) const {
  std::atomic<uint32_t>& stamp = share.last->stamps[page];
  for (uint32_t seen = stamp.load(std::memory_order_acquire); seen != stamp_; seen = stamp) {
    if (seen == stamp_ - 1 || !stamp.compare_exchange_strong(seen, stamp_ - 1)) {
      std::this_thread::yield();
      continue;
    }
    share.undo.pages.emplace_back(*share.last->allocation, page, share.undo.room);
    return stamp.store(stamp_, std::memory_order_release);
  }
}

std::vector<Journal::Written*> Journal::written() {
  std::vector<Written*> all;
  for (const auto& share : shares_) {
    if (!share) continue;
    for (auto& [id, each] : share->by_id) all.push_back(&each);
  }
  return all;
}

Undo Journal::take_undo() {
  Undo undo;
  for (const Written* each : written()) undo.allocations.push_back(each->allocation);
  for (const auto& share : shares_) {
    if (share) undo.shares.push_back(std::exchange(share->undo, {}));
  }
  return undo;
}

}  // namespace warpsan::debuggee
