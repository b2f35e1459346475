// A warp runs one group of lanes at a time, the one at the lowest program counter. With the blocks in the order that
// compile/ gives them, lanes that parted meet again at the first place they can. A group that spins steps aside for
// the others, so lanes make progress independently, as on sm_70 and later.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <tuple>
#include <vector>

#include "compile/code.h"
#include "engine/access/stack.h"
#include "engine/run/buffer.h"
#include "engine/run/call_stacks.h"
#include "engine/undefined/register_shadow.h"
#include "jit/interface.h"

namespace warpsan::engine {

class Block;
class CompiledKernel;
class Kernel;
struct Region;
enum class Exposure : uint8_t;

/// One lane of a register, with what is known about it.
struct LaneValue {
  uint64_t bits = 0;
  Undefined undefined;
};

/// A program counter, what is being recorded of it, and the object.
using RecordKey = std::tuple<uint32_t, uint32_t, uint64_t>;

/// What a warp needs from its start to its exit. The next warp to start takes it over, still warm in the cache.
struct WarpStorage {
  WarpStorage* next_idle = nullptr;
  Buffer file, frame;
  const CompiledKernel* frame_user = nullptr;
  Stack stack;
  RegisterShadow shadow;
  std::map<RecordKey, uint32_t> records;
  CallStacks calls;
};

struct Group {
  enum class State : uint8_t { ready, spinning, at_collective, at_barrier };

  uint32_t pc = 0;  ///< Where it will go on; or the collective or barrier that it waits in.
  LaneMask lanes = 0;
  State state = State::ready;
};

class Warp : public jit::WarpState {
 public:
  static constexpr uint32_t kNoPc = ~0U;

  static Warp& of(isa::Lanes& lanes) { return static_cast<Warp&>(lanes); }

  void start(WarpStorage& taken, LaneMask lanes, uint32_t entry, int32_t branches) {
    storage = &taken;
    warp_file = taken.file.data();
    waiting = 0;
    pc = entry;
    next_ready_pc = kNoPc;
    careful = is_packed = false;
    group_count_ = 0;
    runnable_ = true;
    restart(lanes, branches);
  }
  /// The part of `start` that running in compiled code undoes.
  void restart(LaneMask lanes, int32_t branches) {
    live = active = lanes;
    budget = branches;
    last_store = departed = {};
    undefined_address = 0;
  }
  /// Until every lane has exited, waits or has had to step aside.
  void take_turn();
  /// For a turn that has begun in compiled code.
  void continue_turn(jit::Outcome outcome);
  bool can_run() const { return runnable_; }
  /// For an inspector. The same lanes go on in the next turn.
  void end_turn() { turn_is_over_ = true; }

  /// Sends the active lanes on, by a forward edge or one that is within the budget.
  void go_to(uint32_t target) {
    if (target < next_ready_pc) {
      pc = target;
    } else {
      park(target, active, Group::State::ready);
      resume_next();
    }
  }
  void park(uint32_t at, LaneMask lanes, Group::State state);
  /// Makes waiting lanes ready, to go on after the instruction that they wait in.
  void release(LaneMask lanes);
  /// The same for a warp whose live lanes all wait at barriers. Says whether they are together.
  bool release_all() {
    last_store = {};
    if (group_count_ == 1) pass_barrier(resume_pc_);
    if (group_count_ != 0) release(kAllLanes);
    return group_count_ == 0;
  }
  /// All live lanes will go on from there in the warp's next turn.
  void pass_barrier(uint32_t next) {
    last_store = {};
    group_count_ = 0;
    pc = next;
    active = live;
    waiting = 0;
    runnable_ = turn_is_over_ = true;
  }
  /// Says whether the whole warp came at once, and is for the caller to take to the barrier.
  bool wait_at_barrier(uint32_t at, uint32_t then) {
    resume_pc_ = then;
    if (waiting != 0) {
      park(at, active, Group::State::at_barrier);
      resume_next();
      return false;
    }
    groups_[0] = {at, active, Group::State::at_barrier};
    group_count_ = 1;
    active = 0;
    runnable_ = false;
    return true;
  }
  void retire(LaneMask lanes) {
    live &= ~lanes;
    if ((last_store.lanes & lanes) != 0 && (departed.lanes == 0 || last_store.pc >= departed.pc)) {
      departed = {last_store.pc, (last_store.lanes & lanes) | (last_store.pc == departed.pc ? departed.lanes : 0)};
    } else if (departed.lanes == 0) {
      departed.pc = pc;  // With no store to go by, where they left.
    }
    *has_departures = true;
  }

  /// Picks the next group to run, once every active lane has been parked or retired.
  void resume_next();

  std::span<const Group> groups() const { return {groups_.data(), group_count_}; }
  LaneMask lanes_in(Group::State state) const;

  uint64_t bits(compile::Reg reg, unsigned lane) const;
  LaneValue read(compile::Reg reg, unsigned lane) const;
  void write(compile::Reg reg, unsigned lane, const LaneValue& value);

  findings::ThreadId thread(unsigned lane) const;
  /// With the lane's real calls added to the inlined ones.
  findings::DeviceSite describe(uint32_t at, unsigned lane) const;
  /// Kernel::record_once, without its lock if the key has been seen here before.
  uint32_t record_once(const RecordKey& key, const std::function<uint32_t()>& record) const;

  // What nearly every op touches comes first.
  uint32_t pc = 0;
  uint32_t next_ready_pc = kNoPc;
  const Region** regions = nullptr;  ///< Block::regions
  bool careful = false;              ///< Some register may be undefined, or the block is stepped through.
  bool changed_memory = false;       ///< By an atomic, since the last turn of a polling loop.
  bool is_packed = false;            ///< Its registers are where compiled code has them.
  Exposure least_traced{};

  bool* has_departures = nullptr;  ///< Barriers::has_departures
  Block* block = nullptr;
  Kernel* kernel = nullptr;
  WarpStorage* storage = nullptr;
  jit::LastStore departed;         ///< Lanes that have exited since the last barrier.
  LaneMask undefined_address = 0;  ///< Lanes whose bad accesses follow from an address that was reported already.

 private:
  void remove(size_t group) { groups_[group] = groups_[--group_count_]; }
  bool run_lowest_ready_group();
  void run_active_lanes();

  std::array<Group, kWarpSize> groups_;
  size_t group_count_ = 0;
  uint32_t resume_pc_ = 0;  ///< After the barrier that was reached last.
  bool runnable_ = false, turn_is_over_ = false;
};

}  // namespace warpsan::engine
