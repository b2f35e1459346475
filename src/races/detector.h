// Finds the data races of one launch, by happens-before. docs/checks.md has the rules and what they can miss.
//
// The caller tells a Block what its warps do. Ordering turns synchronisation into knowledge; SharedMemory and
// GlobalPages keep the history of memory, in Pages; Judge compares the two, and Tally collects what it finds.
// Most regular kernels never get here: see engine/race_check/proof/.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "races/launch_state.h"
#include "races/race.h"
#include "races/shadow/arena.h"
#include "races/shadow/global_pages.h"
#include "races/shared/screen.h"
#include "races/tally.h"

namespace warpsan::races {

/// What belongs to one host thread.
struct alignas(64) Worker {
  Worker(ChunkPool& pool, GlobalPages& global) : arena(pool), pages(global) {}

  Arena arena;
  GlobalPages::Cursor pages;
  Tally tally;
  Screen screen;
};

struct LaunchShape {
  uint64_t blocks = 1;
  uint32_t shared_bytes = 0;                ///< Below SharedLog::kMostSharedBytes.
  std::span<const uint32_t> shared_arrays;  ///< Where each starts, in rising order from 0.
  unsigned workers = 1;
};

/// Meant to be kept from launch to launch, with its Blocks: starting and finishing then allocate nothing.
class Detector {
 public:
  void start(const Kernel& kernel, const LaunchShape& shape);
  /// Every Block must have finished.
  Outcome finish();

 private:
  friend class Block;

  ChunkPool pool_;
  LaunchState launch_;
  GlobalPages pages_;
  std::vector<std::unique_ptr<Worker>> workers_;
  unsigned workers_in_use_ = 0;
};

}  // namespace warpsan::races
