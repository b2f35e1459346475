// How a debugger gets into a launch. Blocks that it leaves alone run as they always do.
#pragma once

#include <cstdint>
#include <memory>

#include "findings/finding.h"

namespace warpsan::engine {

class Block;
class Warp;
class Worker;

class Inspector {
 public:
  virtual ~Inspector() = default;

  /// Null for an ordinary block. Otherwise one that has been started, of a kernel with compile::Note instructions.
  virtual std::unique_ptr<Block> start_block(Worker& worker, uint64_t index) = 0;

  /// For a warp of such a block, in place of `step_carefully`. It runs instructions by `run_one_op`, or none at all.
  virtual void step(Warp& warp) = 0;
  virtual void end_block(std::unique_ptr<Block> block) = 0;

  /// For a FindingLog that names it: in the middle of the instruction, the first time. The counts may still be 0.
  virtual void found(const findings::Evidence& evidence, uint64_t block) = 0;
};

}  // namespace warpsan::engine
