// What one run of a launch writes to global memory: who wrote it, and what each page held before.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "debuggee/history/saved_page.h"
#include "debuggee/history/write_log.h"
#include "engine/inspector.h"
#include "engine/launch.h"

namespace warpsan::debuggee {

/// The pages that a launch has changed.
struct Undo {
  struct Share {
    std::vector<SavedPage> pages;
    PageRoom room;
  };

  std::vector<Share> shares;  ///< Of the workers.
  std::vector<std::shared_ptr<memory::Allocation>> allocations;

  /// Goes from after the launch to before it, or back again.
  void exchange();
  uint64_t memory() const;
};

class Journal {
 public:
  /// For each page of an allocation, the last journal that saved it. They are kept so that none has to clear them.
  class Stamps {
   public:
    std::atomic<uint32_t>* of(const std::shared_ptr<memory::Allocation>& allocation);
    /// Between launches.
    void forget_freed();

   private:
    friend class Journal;
    struct Entry {
      std::weak_ptr<memory::Allocation> allocation;
      std::vector<std::atomic<uint32_t>> pages;
    };

    std::mutex mutex_;
    std::unordered_map<uint64_t, Entry> by_id_;
    size_t size_after_sweep_ = 0;
    uint32_t last_stamp_ = 0;
  };

  struct Written {
    std::shared_ptr<memory::Allocation> allocation;
    WriteLog log;
    std::atomic<uint32_t>* stamps = nullptr;
  };

  /// Has each store that may reach global memory tell the journal of its launch, whose inspector is a Keeper.
  static void listen_to_stores(engine::Kernel& kernel);
  struct Keeper : engine::Inspector {
    Journal* journal = nullptr;
  };

  Journal(const engine::Launch& launch, Stamps& stamps, bool are_blocks_unordered);

  // While no worker runs.
  std::vector<Written*> written();
  Undo take_undo();

 private:
  struct alignas(128) WorkersShare {
    std::unordered_map<uint64_t, Written> by_id;
    Written* last = nullptr;
    Undo::Share undo;
  };

  static void store(const isa::Op* op, isa::Lanes& lanes);
  void add(const engine::Warp& warp, const engine::AccessSite& site, const engine::Part& part);
  void save(WorkersShare& share, uint64_t page) const;

  Stamps& stamps_;
  const bool are_blocks_unordered_;  ///< Then no two write the same bytes, short of a race.
  const uint32_t stamp_;             ///< Even. The one before it marks a page that is being saved.
  std::vector<std::unique_ptr<WorkersShare>> shares_;
};

}  // namespace warpsan::debuggee
