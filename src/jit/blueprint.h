// All that the code generator is told of a kernel. Equal blueprints give equal code, so it is also the key to the
// cache.
#pragma once

#include <array>
#include <string>
#include <variant>
#include <vector>

#include "jit/divergence.h"
#include "jit/interface.h"

namespace warpsan::jit {

using compile::BlockId;
using compile::kNone;
using compile::Reg;

/// A register that varies freely is in its slot, as for the interpreter. Of any other, the frame has the base, the step
/// and the row step, in 8 bytes each. A pattern register stands for its index, and is in the frame either way.
struct Register {
  Shape shape;
  uint8_t bytes = 4;  ///< Of a lane.
  isa::Slot slot = 0;
  uint32_t frame_offset = 0;
  bool is_hoisted = false;  ///< A prologue has set its slot.
  bool is_pattern = false;
  compile::Locate locate;
  /// Its slot may hold any NaN where the canonical one is meant.
  bool has_loose_nans = false;

  /// Unless it varies.
  uint32_t frame_bytes() const { return shape.step && shape.row_step ? 8 : 24; }
  void serialize(auto& archive) {
    archive(shape, bytes, slot, frame_offset, is_hoisted, is_pattern, locate.index, locate.scale, has_loose_nans);
  }
};

template <class Tag>
struct Plain {
  void serialize(auto& /*archive*/) {}
};

using Copy = Plain<struct CopyTag>;
using Interpret = Plain<struct InterpretTag>;

struct Compute {
  enum class Extends : uint8_t { nothing, with_sign, with_zeros };

  std::string meaning;
  uint32_t options = 0;
  bool is_shortcut = false;
  bool ignores_nan_bits = false;
  Extends extends = Extends::nothing;  ///< What becomes of its narrow sources.

  void serialize(auto& archive) { archive(meaning, options, is_shortcut, ignores_nan_bits, extends); }
};

struct Special {
  compile::ReadSpecial special;

  void serialize(auto& archive) { archive(special.which, special.component); }
};

/// A load may read this far past the elements that it wants.
inline constexpr unsigned kMostOverreach = 16;

struct Access {
  uint32_t port = 0;
  int32_t offset = 0;
  uint8_t element_bytes = 4, elements = 1;
  bool is_store = false, is_signed = false, is_shared = false;
  std::optional<uint32_t> stride;  ///< If a row of lanes may be so many bytes apart, and taken in one piece.
  bool gathers = false;
  bool may_be_stack_rows = false;
  bool is_local_word = false;

  unsigned bytes() const { return unsigned{element_bytes} * elements; }
  /// Whether a row takes every byte that it spans.
  bool is_dense() const { return stride && *stride <= bytes(); }
  unsigned run_bytes(unsigned row_lanes) const { return stride.value_or(0) * (row_lanes - 1) + bytes(); }
  void serialize(auto& archive) {
    archive(port, offset, element_bytes, elements, is_store, is_signed, is_shared, stride, gathers, may_be_stack_rows,
            is_local_word);
  }
};

// Terminators
using Jump = Plain<struct JumpTag>;
using Branch = Plain<struct BranchTag>;
using Exit = Plain<struct ExitTag>;
using Syncthreads = Plain<struct SyncthreadsTag>;
using Leave = Plain<struct LeaveTag>;  ///< For the interpreter.

struct Collective {
  /// For a shuffle of a whole warp that is the same each time: where each lane reads.
  std::optional<std::array<uint32_t, kWarpSize>> source_lanes;
  LaneMask in_range = 0;   ///< That shuffle's second result.
  bool is_ballot = false;  ///< Of a whole warp.

  void serialize(auto& archive) { archive(source_lanes, in_range, is_ballot); }
};

/// One for each compile::Instruction.
struct Step {
  std::variant<Interpret, Copy, Compute, Special, Access, Jump, Branch, Exit, Syncthreads, Leave, Collective> action;
  std::vector<Reg> results, sources;
  std::vector<Reg> dying;  ///< Those of the two that are not read afterwards.
  Shape shape;             ///< Of the results.

  void serialize(auto& archive) { archive(action, results, sources, dying, shape); }
};

/// See lane_loops.h.
struct LaneLoop {
  std::vector<BlockId> exits;  ///< One for each of its blocks.
  /// Among all its steps, a gather whose first addresses show whether the lanes are really scattered.
  std::optional<uint32_t> probe;

  void serialize(auto& archive) { archive(exits, probe); }
};

struct Block {
  uint32_t pc = 0;
  std::vector<Step> steps;  ///< None if it is not compiled.
  BlockId next = kNone, taken = kNone;
  std::vector<Reg> live_in;
  std::vector<BlockId> waiting;   ///< Where other lanes may be while it runs, in rising order.
  std::vector<isa::Slot> spared;  ///< The slots that it uses and that they need, in rising order.
  std::optional<LaneLoop> lane_loop;

  bool only_exits() const { return std::holds_alternative<Exit>(steps.front().action); }
  /// The registers that are read at or after this step.
  std::vector<Reg> live_before(size_t step) const;
  void serialize(auto& archive) { archive(pc, steps, next, taken, live_in, waiting, spared, lane_loop); }
};

struct Blueprint {
  bool has_avx512 = false;
  Layout layout;
  std::vector<Register> registers;
  std::vector<Block> blocks;
  std::vector<BlockId> entries;  ///< Where a warp can start or come back.
  uint32_t frame_bytes = 0;

  std::vector<const Step*> steps_of(BlockId first, size_t count) const;
  /// After its header, the frame has the lanes that wait at each block. They are all 0 while no compiled code runs.
  static uint32_t waiting_offset(BlockId block) { return sizeof(FrameHeader) + block * sizeof(LaneMask); }
  void serialize(auto& archive) { archive(has_avx512, layout, registers, blocks, entries, frame_bytes); }
};

Blueprint draw_blueprint(const compile::Code& code, Layout layout, const NeedsHandler& needs_handler);

}  // namespace warpsan::jit
