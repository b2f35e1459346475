// The stores that one worker has made to one object. Adding one costs the same whatever it covers, and all the work is
// left to the question of who wrote a byte.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <vector>

#include "engine/access/part.h"
#include "support/dim3.h"

namespace warpsan::debuggee {

class WriteLog {
 public:
  /// One thread's.
  struct Store {
    uint64_t time = 0;  ///< From 1, and comparable among all logs.
    uint64_t offset = 0;
    uint32_t bytes = 0;
    uint32_t access = 0;
    Dim3 block;
    uint32_t thread = 0;
  };

  /// It forgets the oldest stores once it is several times as large as the object.
  /// If `may_join`, a store that goes on from the last one takes its time too.
  void add(const engine::Warp& warp, const engine::AccessSite& site, const engine::Part& part, bool may_join);
  /// Those that touch the bytes, oldest first.
  void for_each(uint64_t begin, uint64_t end, const std::function<void(const Store&)>& visit) const;
  /// The time of the last that has been forgotten, or 0.
  uint64_t forgotten_until() const { return forgotten_until_; }
  uint64_t memory() const { return memory_; }

  /// What all the logs of an object may keep from launch to launch.
  static uint64_t budget_for(uint64_t object_size);

 private:
  struct Entry {
    uint64_t time, offset;
    Dim3 block;
    LaneMask lanes;
    uint32_t access;
    uint32_t stride_or_pattern;
    uint8_t warp, bytes;
    bool is_linear;
    uint8_t warps_in_block;
    uint32_t warps = 1;  ///< Each goes on where the one before ends, through the blocks of a row.
  };
  struct Chunk {
    std::vector<Entry> entries;
    std::vector<std::array<uint32_t, kWarpSize>> patterns;

    uint64_t memory() const { return entries.size() * sizeof(Entry) + patterns.size() * sizeof patterns[0]; }
  };

  bool join(const engine::Warp& warp, const engine::AccessSite& site, const engine::Part& part);
  static void for_each_in(const Chunk& chunk, const Entry& entry, uint64_t begin, uint64_t end,
                          const std::function<void(const Store&)>& visit);
  void start_chunk(uint64_t object_size);

  std::vector<Chunk> chunks_;
  uint64_t memory_ = 0, forgotten_until_ = 0;
};

}  // namespace warpsan::debuggee
