// A kernel and all that it calls, as one graph of basic blocks.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "compile/instruction.h"
#include "findings/places.h"
#include "isa/op.h"
#include "memory/allocation.h"
#include "ptx/module.h"

namespace warpsan::compile {

enum class Width : uint8_t { narrow, wide, pattern };

/// A pattern register also holds the upper halves of addresses that lie far apart.
inline constexpr unsigned kPatternRegisterBytes = 320;

constexpr unsigned register_bytes(Width width) {
  if (width == Width::pattern) return kPatternRegisterBytes;
  return width == Width::wide ? isa::kWideRegisterBytes : isa::kNarrowRegisterBytes;
}

/// How widely a register has one unchanging value.
enum class Level : uint8_t { launch, block, thread };

struct Register {
  Width width = Width::narrow;
  Level level = Level::thread;
  std::optional<uint64_t> constant;
  const ptx::Register* declared = nullptr;
  isa::Slot slot = 0;
};

struct Block {
  std::vector<Instruction> instructions;
  BlockId next = kNone, taken = kNone;
  std::vector<Reg> live_in;  ///< Sorted. Only registers of Level::thread.
  bool heads_polling_loop = false;

  std::vector<BlockId> successors() const;
};

/// One inlined or real call of a function. Contexts are numbered in preorder.
struct Context {
  const ptx::Module* module = nullptr;
  const ptx::Function* function = nullptr;
  SiteId inlined_at = kNone;
  uint32_t root = 0;  ///< The context of the kernel, or of the real call, that this is inlined into.
  uint32_t last_descendant = 0;
};

struct Site {
  uint32_t context = 0;
  const ptx::Instruction* instruction = nullptr;
};

struct SharedArray {
  std::string_view name;
  uint32_t size = 0;
  uint32_t packed_offset = 0;  ///< Where a GPU, which leaves no gaps, would put it.
  uint32_t low_bits = 0;       ///< Of its address. In a kernel with wgmma, they are the whole of its address on a GPU.
};

/// A function's frame or, under -G, one variable in it.
struct LocalObject {
  uint32_t begin = 0, end = 0;  ///< From the start of the root context's frame.
  uint32_t context = 0;
  const ptx::SourceVariable* variable = nullptr;
  bool is_dynamic = false;  ///< It stands for what one `alloca` gives, and has no bounds of its own.
};

/// A function that is really called: it recurses, is called through a pointer, or is too much to inline again.
struct Callee {
  BlockId entry = 0;
  uint32_t frame_bytes = 0;  ///< With all that is inlined into it.
  bool grows_stack = false;  ///< Whether the assembler cannot know how much stack the call needs.
};

struct ParameterSlot {
  uint32_t offset = 0, size = 0;
  std::shared_ptr<memory::Allocation> copy;  ///< Only if the kernel takes the parameter's address.
};

struct Code {
  static constexpr uint32_t kDynamicShared = 0;

  std::vector<Register> registers;
  std::vector<Block> blocks;  ///< After `order_blocks`: callees before the kernel, and every loop in one piece.
  BlockId entry = 0;
  std::map<uint64_t, Callee> callees;  ///< By address.
  std::vector<Instruction> launch_prologue, block_prologue;

  std::vector<Context> contexts;
  std::vector<Site> sites;
  std::vector<const Instruction*> accesses;

  std::vector<ParameterSlot> parameters;
  std::vector<SharedArray> shared_arrays;
  std::vector<LocalObject> local_objects;
  uint32_t static_shared_bytes = 0;
  uint32_t frame_bytes = 0;
  bool uses_cluster = false;  ///< The blocks of a cluster wait for one another, or share their memory.
  bool has_dynamic_stack = false;
  bool has_notes = false;  ///< A warp can then be left at any instruction, while others run.
  uint32_t warp_file_bytes = 0, block_file_bytes = 0;

  Code() = default;
  Code(Code&&) = default;
  Code& operator=(Code&&) = default;

  Reg new_register(Width width);
  /// Equal constants share a register.
  Reg constant(uint64_t value, Width width);
  std::vector<BlockId> entries() const;
  /// For each block, whether it can run after the end of one of these.
  std::vector<bool> reachable_from(std::vector<BlockId> pending) const;
  /// Barrier 0 for the whole block, with no reduction.
  bool is_syncthreads(const Instruction& instruction) const;
  findings::DeviceSite describe(SiteId site) const;

 private:
  std::map<std::pair<uint64_t, Width>, Reg> constants_;
};

}  // namespace warpsan::compile
