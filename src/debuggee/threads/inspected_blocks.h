// The blocks of a launch that run its twin, and what is kept about each.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "debuggee/history/write_log.h"
#include "debuggee/threads/lane.h"
#include "engine/run/grid.h"

namespace warpsan::debuggee {

struct WarpRecord {
  KeptValues kept;
  uint64_t barriers = 0;     ///< That it has come to.
  uint32_t statement = 0;    ///< The last that it has started.
  bool is_examined = false;  ///< Whatever could stop it at its next instruction has had its chance.
};

struct InspectedBlock {
  engine::Block* block = nullptr;
  std::unique_ptr<engine::Block> out_of_turn;  ///< Until the worker comes to it.
  std::vector<WarpRecord> warps;
  std::map<uint32_t, WriteLog> shared_writes;  ///< By array.
  bool has_fetched_parameters = false;
};

/// They all belong to the leading worker.
class InspectedBlocks {
 public:
  InspectedBlock* find(uint64_t index) {
    if (last_ != nullptr && last_->block->index == index) return last_;
    const auto found = running_.find(index);
    return found == running_.end() ? nullptr : last_ = &found->second;
  }
  std::map<uint64_t, InspectedBlock>& all() { return running_; }

  /// It starts as one that is out of turn.
  InspectedBlock& start(engine::Worker& worker, Twin& twin, uint64_t index);
  void end(std::unique_ptr<engine::Block> block);

 private:
  std::map<uint64_t, InspectedBlock> running_;
  InspectedBlock* last_ = nullptr;
  std::vector<std::unique_ptr<engine::Block>> idle_blocks_;
  std::vector<std::vector<WarpRecord>> idle_records_;
};

}  // namespace warpsan::debuggee
