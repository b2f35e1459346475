// cp.async writes its destination at some time between its issue and the wait for it. PTX ISA, "Data Movement and
// Conversion Instructions: Asynchronous copy". It is recorded as a store at both ends, and in between it races with
// every other access, even by its own thread and across barriers.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "races/judge.h"
#include "races/shared_memory.h"

namespace warpsan::races {

class AsyncCopies {
 public:
  AsyncCopies(Judge& judge, SharedMemory& shared) : judge_(judge), shared_(shared) {}

  void clear();
  bool any_in_flight() const { return in_flight_ != 0; }

  /// Reports where `access` touches the destination of a copy in flight.
  void check(const Access& access);
  void issue(const Access& store);
  void commit(unsigned warp, LaneMask lanes);
  /// Completes all but the latest `groups_left` groups; copies that are in no group yet stay in flight.
  void wait(unsigned warp, LaneMask lanes, uint32_t groups_left);
  /// The lanes' copies so far complete before `mbarrier` does.
  void pass_to(uint64_t mbarrier, unsigned warp, LaneMask lanes);
  /// Somebody has seen the phase of `mbarrier` complete.
  void land(uint64_t mbarrier);

 private:
  static constexpr unsigned kCellBytes = 4, kLongestCopy = 16;
  static constexpr uint64_t kNoMbarrier = ~uint64_t{0};

  struct Copy {
    Access store;  ///< Its pointers are set when it is used.
    Stamp stamp;
    LaneMask open;  ///< The lanes that have not completed it.
    uint64_t mbarrier;
    std::array<uint32_t, kWarpSize> groups, offsets;
    std::array<std::byte, kWarpSize * kLongestCopy> values;

    Access of_lanes(LaneMask lanes) const;
  };

  struct Warp {
    std::array<uint32_t, kWarpSize> commits{};
    std::vector<Copy> copies;
  };

  void mark(const Copy& copy, LaneMask lanes, bool in_flight);

  Judge& judge_;
  SharedMemory& shared_;
  uint64_t in_flight_ = 0;      ///< Cells.
  std::vector<Stamp> copying_;  ///< For each cell, the copy that is on its way there.
  std::vector<Warp> warps_;
  std::vector<Copy> passed_;  ///< Those that an mbarrier tracks.
};

}  // namespace warpsan::races
