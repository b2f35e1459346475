// The blocks of one cluster, in a kernel that uses it. One worker runs them all, in turns.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <tuple>
#include <vector>

#include "engine/run/block.h"
#include "findings/evidence/device.h"
#include "races/block.h"

namespace warpsan::engine {

class Cluster {
 public:
  /// Blocks join in the order of their ranks, once they have started.
  void add(Block& block);
  /// For when all have joined.
  void connect();
  /// A block that has ended is kept, since the others may still reach for its memory. The last gets them all back.
  std::vector<std::unique_ptr<Block>> retire(std::unique_ptr<Block> block);

  /// Gives the active lanes that had arrived already.
  LaneMask arrive(const Warp& warp);
  /// The active lanes whose wait is over. Threads that have exited are not waited for.
  LaneMask test(const Warp& warp);

  /// Checks that the block whose shared memory these lanes are about to use is there.
  void visit(const Warp& warp, const AccessSite& site, const Part& part);

 private:
  struct WarpPhase {
    LaneMask arrived = 0, waiting = 0;
    bool has_passed = false;
  };

  struct Visit {
    const Block* visitor = nullptr;
    const AccessSite* site = nullptr;
    const Region* region = nullptr;
    unsigned warp = 0;
    LaneMask lanes = 0;
    races::Time time = 0;
    uint64_t offset = 0;  ///< That of the first lane.
  };

  struct Member {
    Block* block = nullptr;
    std::array<WarpPhase, races::kMaxWarps> warps{};
    /// The latest from each rank, warp and instruction.
    std::map<std::tuple<uint32_t, unsigned, uint32_t>, Visit> visits;
  };

  void complete_if_all_have_arrived();
  static void report(const Visit& visit, findings::BadAccess::Problem problem);

  std::vector<Member> members_;
  std::vector<std::unique_ptr<Block>> retired_;
  races::Meeting arrived_, completed_;
};

}  // namespace warpsan::engine
