// An asynchronous operation reads or writes shared memory at some time between its issue and the wait for it. PTX ISA,
// "Data Movement and Conversion Instructions: Asynchronous copy". It is recorded as an access at both ends, and in
// between it races with every access that conflicts, even by its own thread and across barriers.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "races/judge.h"
#include "races/shared/shared_memory.h"

namespace warpsan::races {

class AsyncCopies {
 public:
  /// Each has its own groups. In the first, an access is never part of a longer one.
  using Queue = unsigned;
  static constexpr Queue kQueues = 4;

  AsyncCopies(Judge& judge, SharedMemory& shared) : judge_(judge), shared_(shared) {}

  /// The blocks of a cluster keep what is in flight in one place.
  void join(AsyncCopies& home) { flights_ = &home.own_flights_; }
  void clear();
  bool any_in_flight() const { return flights_->count != 0; }

  /// Reports where `access` conflicts with one in flight.
  void check(const Access& access);
  void issue(const Access& access, Queue queue = 0);
  void commit(unsigned warp, LaneMask lanes, Queue queue = 0);
  /// Completes all but the latest `groups_left` groups; copies that are in no group yet stay in flight.
  void wait(unsigned warp, LaneMask lanes, uint32_t groups_left, Queue queue = 0);
  /// The lanes' copies so far complete before `mbarrier` does.
  void pass_to(uint64_t mbarrier, unsigned warp, LaneMask lanes, Queue queue = 0);
  /// Somebody has seen the phase of `mbarrier` complete.
  void land(uint64_t mbarrier);

 private:
  static constexpr unsigned kCellBytes = 4, kLongestPiece = 16;
  static constexpr uint64_t kNoMbarrier = ~uint64_t{0};

  struct Copy {
    Access access;  ///< Its pointers are set when it is used.
    Stamp stamp;
    LaneMask open;  ///< The lanes that have not completed it.
    uint64_t mbarrier;
    std::array<uint32_t, kWarpSize> groups, offsets;
    std::array<std::byte, kWarpSize * kLongestPiece> values;  ///< Of the first piece.
    uint32_t pieces = 1;                                      ///< Each lane's follow one another in memory.

    bool is_continued_by(const Access& next) const;
  };

  struct Line {
    std::array<uint32_t, kWarpSize> commits{};
    std::vector<Copy> copies;
  };

  struct Readers {
    Stamp latest = 0;
    uint32_t count = 0;
  };

  struct Flights {
    uint64_t count = 0;
    std::vector<Stamp> writers;  ///< For each cell.
    std::vector<Readers> readers;
    std::vector<Copy> passed;  ///< Those that an mbarrier tracks.
  };

  Line& line_of(unsigned warp, Queue queue);
  void check(const Access& access, bool against_writers);
  void take_off(const Access& access, Stamp stamp);
  void touch_down(const Copy& copy, LaneMask lanes);
  void record_again(const Copy& copy, LaneMask lanes);

  Judge& judge_;
  SharedMemory& shared_;
  Flights own_flights_;
  Flights* flights_ = &own_flights_;
  std::vector<Line> lines_;
};

}  // namespace warpsan::races
