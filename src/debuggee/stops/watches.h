// Watch points. Those on shared and global memory see each access; those on a thread's own variables compare values.
#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "debuggee/history/write_log.h"
#include "debuggee/host_write.h"
#include "debuggee/stops/condition.h"
#include "engine/race_check/plan.h"
#include "values/value.h"

namespace warpsan::debuggee {

class Watches {
 public:
  struct Touch {
    unsigned number = 0, lane = 0;
    std::string element;  ///< "[3]", if an array is watched.
    std::string old_value, value;
    values::Value watched;
    std::string error;
  };

  /// Gives what it is on. Throws an Error.
  std::string add(const remote::AddWatch& request, const Lane& lane, const std::shared_ptr<Twin>& twin);
  void follow(const remote::Plan& plan);
  /// In a replay, watch points and breakpoints up to this number sleep: they have seen the launch already.
  unsigned asleep_until = 0;

  bool empty() const { return watches_.empty(); }
  bool are_any_awake() const;
  /// Whether one of those blocks may touch something that is watched.
  bool wants_any(uint64_t first, uint64_t end, const engine::RacePlan::Footprint& footprint,
                 bool with_global_writes) const;
  bool watches_writes_to(const memory::Allocation& allocation) const;
  /// Those in the allocation's log that are watched.
  void for_each_store(const memory::Allocation& allocation, const WriteLog& log,
                      const std::function<void(const WriteLog::Store&)>& visit) const;

  /// Before an access by the lane's warp.
  std::vector<Touch> touches(const Lane& any, const engine::AccessSite& site) const;
  /// After it: fills in the value, and says whether the condition holds.
  bool confirm(Touch& touch, const Lane& lane) const;
  /// At a statement of the lane's warp.
  std::vector<Touch> changes(const Lane& any);
  /// The first that it touches, or 0.
  unsigned touched_by(const memory::Allocation& allocation, const HostWrite& write) const;

  /// Those of one block, or of all.
  void end_in_block(std::optional<uint64_t> index);
  std::vector<unsigned> take_ended() { return std::exchange(ended_, {}); }

 private:
  struct Own {
    values::Expression expression;
    uint32_t thread = 0;
    Frame frame;
    size_t depth = 0;  ///< Of that frame, from the outermost.
    std::string value;
  };
  struct Watch {
    unsigned number = 0;
    remote::Watched watched = remote::Watched::writes;
    bool is_enabled = true;
    Condition condition{remote::Trigger{}};
    std::weak_ptr<Twin> twin;  ///< Its module has the value's type.
    values::Value value;

    std::shared_ptr<memory::Allocation> allocation;  ///< If it is null, the watch is on something of the block's.
    uint64_t block = 0;
    uint32_t array = 0;
    uint64_t offset = 0, size = 0;
    std::optional<Own> own;
  };

  bool is_awake(const Watch& watch) const { return watch.is_enabled && watch.number > asleep_until; }
  bool sees_writes_to(const Watch& watch, const memory::Allocation& allocation) const {
    return is_awake(watch) && watch.allocation.get() == &allocation && watch.watched != remote::Watched::reads;
  }
  static void add_touches(const Watch& watch, const Lane& any, const engine::AccessSite& site, const engine::Part& part,
                          std::vector<Touch>& found);
  void end_if(const std::function<bool(const Watch&)>& has_ended);

  std::list<Watch> watches_;
  std::vector<unsigned> ended_;
};

/// The block whose shared array it is.
uint64_t owner_of(const engine::Region& shared, const engine::Block& user);

}  // namespace warpsan::debuggee
