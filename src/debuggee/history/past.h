// What the debugger remembers of work that has ended: who wrote what, and how to run the last few launches again.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <unordered_map>
#include <variant>
#include <vector>

#include "debuggee/history/authors.h"
#include "debuggee/history/journal.h"

namespace warpsan::debuggee {

/// All that is needed to run a launch, and to run it again.
struct Recipe {
  std::shared_ptr<const LaunchName> name;
  engine::Launch launch;  ///< Without its parameters.
  std::vector<std::byte> parameters;
  engine::DeviceState* device = nullptr;
  /// Not if it calls malloc or the device runtime, or has run beside other work.
  bool is_repeatable = true;
};

class Past {
 public:
  static constexpr size_t kMostLaunches = 32;
  static constexpr uint64_t kMostUndoBytes = 32 << 20;  ///< For all but the last.

  void add(Recipe recipe, Journal& journal, std::vector<std::shared_ptr<memory::Allocation>> used);
  void add(const std::shared_ptr<memory::Allocation>& allocation, HostWrite write);
  /// Tells of the writes that came before that launch, or of all.
  void tell(Authors& authors, uint64_t allocation_id, uint64_t before_launch = UINT64_MAX) const;

  /// Calls `work` with memory as it was before that launch, which `work` must leave so. False if that cannot be done.
  bool before_launch(uint64_t number, const std::function<void(const Recipe&)>& work);

  Journal::Stamps stamps;
  uint64_t launches = 0;  ///< That have started.

 private:
  struct LaunchWrites {
    std::shared_ptr<const LaunchName> name;
    std::vector<WriteLog> logs;
  };
  struct Writes {
    uint64_t after_launch = 0, memory = 0;
    std::variant<LaunchWrites, HostWrite> what;
  };
  struct Object {
    std::weak_ptr<memory::Allocation> allocation;
    std::deque<Writes> writes;
    uint64_t memory = 0;
    bool has_forgotten = false;
  };
  struct Ended {
    Recipe recipe;
    Undo undo;
    uint64_t memory = 0;
    std::vector<std::shared_ptr<memory::Allocation>> used;
  };

  void append(const std::shared_ptr<memory::Allocation>& allocation, Writes writes);

  std::unordered_map<uint64_t, Object> objects_;  ///< By id.
  size_t objects_after_sweep_ = 0;
  std::deque<Ended> ended_;
  uint64_t undo_bytes_ = 0;
};

}  // namespace warpsan::debuggee
