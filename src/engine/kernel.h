// A compiled kernel, laid out as threaded code. A program counter is an index into `ops`.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "compile/code.h"
#include "engine/access/part.h"
#include "engine/program.h"
#include "engine/race_check/plan.h"
#include "engine/run/warp.h"
#include "isa/op.h"
#include "jit/shape.h"

namespace warpsan::compile {
class Linker;
}

namespace warpsan::engine {

class Block;
class Promotion;
class TracedLines;

class Kernel {
 public:
  Kernel(compile::Code compiled, const ptx::Function& function, const ptx::Module& module, memory::AddressSpace& space);
  ~Kernel();
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;

  const compile::Instruction& instruction(uint32_t pc) const { return *instructions_[pc]; }
  compile::BlockId block_of(uint32_t pc) const { return blocks_[pc]; }
  uint32_t start_of(compile::BlockId block) const { return starts_[block]; }
  /// Where lanes go on after the barrier, collective or call at `pc`.
  uint32_t after(uint32_t pc) const { return start_of(code.blocks[block_of(pc)].next); }
  const compile::Register& reg(compile::Reg id) const { return code.registers[id]; }

  const std::vector<isa::Slot>& live_slots(compile::BlockId block) const;
  /// Whether the instruction was compiled with -G.
  bool is_debug_build(uint32_t pc) const;
  /// Whether the instruction at `to` can run after the basic block of the one at `from`.
  bool leads_to(uint32_t from, uint32_t to) const { return code.reachable_from({block_of(from)})[block_of(to)]; }

  /// Blocks keep their buffers and constants from launch to launch. Safe to call from several threads.
  std::unique_ptr<Block> take_block();
  void give_back(std::unique_ptr<Block> block);

  std::shared_ptr<Promotion> promotion_for(jit::Layout layout);

  /// Gives the number that `record` gave the first time that it was called with this key.
  template <class Record>
  uint32_t record_once(RecordKey key, const Record& record) {
    const std::scoped_lock lock(mutex_);
    const auto [known, is_new] = recorded_.try_emplace(key);
    if (is_new) known->second = record();
    return known->second;
  }

  const compile::Code code;
  const RacePlan race_plan{code};
  KernelInfo info;
  memory::AddressSpace& memory;
  std::vector<isa::Op> ops, launch_prologue, block_prologue;
  std::vector<AccessSite> accesses;
  std::shared_ptr<TracedLines> traced_lines;           ///< Made by the first launch.
  std::shared_ptr<memory::Allocation> grid_workspace;  ///< Made by the first cooperative launch.
  /// In its last launch. Until then a block may well be long, so the first launch is shared among all cores.
  std::chrono::duration<double> time_per_block{1};
  compile::Linker* linker = nullptr;   ///< Of its Program.
  std::shared_ptr<void> for_debugger;  ///< What that keeps for as long as the kernel lives.

 private:
  std::vector<isa::Op> bind_prologue(const std::vector<compile::Instruction>& instructions);

  std::vector<const compile::Instruction*> instructions_;
  std::vector<compile::BlockId> blocks_;
  std::vector<uint32_t> starts_;

  /// Sorted, for each block. Made when first needed, as most kernels meet no undefined value.
  mutable std::vector<std::vector<isa::Slot>> live_slots_;
  mutable std::once_flag has_live_slots_;

  std::mutex mutex_;
  std::vector<std::unique_ptr<Block>> idle_blocks_;
  std::vector<std::shared_ptr<Promotion>> promotions_;
  std::map<RecordKey, uint32_t> recorded_;
};

/// An op that runs nothing more.
isa::Op stop_op();

}  // namespace warpsan::engine
