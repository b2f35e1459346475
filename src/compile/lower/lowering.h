// Turns PTX into Code. Calls are inlined where that is possible, so that each instruction has one static call stack,
// barriers reached through different calls differ, and lanes meet again by program counter alone.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "compile/address_layout.h"
#include "compile/builder.h"
#include "compile/code.h"
#include "compile/linker.h"
#include "compile/lower/fusion.h"

namespace warpsan::compile {

/// A .param variable of a call, kept in registers: one narrow register, or as many wide ones as it takes.
using ParameterRegisters = std::vector<Reg>;

/// What the lowering of a kernel and its callees share.
struct KernelLowering {
  Linker& linker;
  Code code;
  std::deque<Block> blocks;  ///< A deque, since a Builder holds on to a block while others are added.
  std::map<const ptx::Variable*, uint32_t> shared_arrays;
  std::deque<FunctionRef> pending_callees;
  std::vector<const ptx::Function*> inlining;  ///< The functions being lowered, outermost first.
  uint32_t frame_bytes = 0;                    ///< The most that the current root context has needed.
  uint64_t parameter_bytes = 0;                ///< Of all calls.
  bool has_descriptors = false;
  bool has_short_locals = false;   ///< It keeps local addresses in 32 bits, as LLVM's "short pointers" do.
  std::vector<uint32_t> low_bits;  ///< SharedArray::low_bits, once a first lowering has found descriptors.

  uint32_t low_bits_of(uint32_t array) const { return low_bits.empty() ? 0 : low_bits[array]; }
  BlockId new_block();
  uint32_t shared_address(const ptx::Variable& variable);
  /// What a GPU sets aside in every block, and cooperative_groups uses for tiles of several warps.
  uint32_t reserved_shared_address();
  /// Queues the function to be lowered on its own, and gives its address.
  uint64_t require_callee(FunctionRef function, bool grows_stack);
};

/// Lowers one context: a kernel, a callee, or one inlined call.
class FunctionLowering {
 public:
  FunctionLowering(KernelLowering& kernel, FunctionRef function, const FunctionLowering* caller);

  using Lowerings = std::unordered_map<std::string_view, void (FunctionLowering::*)()>;
  /// By opcode, for all but the plain lane-wise instructions.
  static const Lowerings& lowerings();

  /// Gives the entry block.
  BlockId lower_root();

 private:
  friend class BulkLowering;

  using Operand = ptx::Operand;
  using Cause = findings::DeviceAbort::Cause;

  // function.cpp
  void lower_body();
  void note(Note::Of of, const std::vector<Reg>& values, uint32_t first_index = 0);
  void note_position();
  void lower_guarded();
  void lower_instruction();
  void lower_compute();
  void lower_move();
  void lower_logic_table();
  void lower_extreme();
  void lower_branch();
  void lower_indexed_branch();
  void lower_exit();
  void lower_trap();
  void lower_hint();
  void lower_cache_policy();
  BlockId block_at(uint32_t instruction);
  Builder build() { return {code_, kernel_.blocks[block_].instructions, site_}; }
  /// Ends the current block, and goes on in a new one, which is `next` too if `falls_through`.
  template <class Action>
  void end_block(Action action, bool falls_through, std::vector<Reg> results = {}, std::vector<Reg> sources = {}) {
    build().emit(std::move(action), std::move(results), std::move(sources));
    const BlockId following = kernel_.new_block();
    if (falls_through) kernel_.blocks[block_].next = following;
    block_ = following;
  }
  void jump_to(BlockId target);
  /// Jumps to `target`, and goes on there.
  void continue_in(BlockId target);
  /// Sends the lanes where `predicate` is `when` to `target`, and goes on with the others.
  void branch_to(BlockId target, Reg predicate, bool when = true);
  void abort_if(Reg predicate, Cause cause);
  void require_multiple(Reg value, uint32_t power_of_two, Cause cause);

  // fusion.cpp
  bool lower_fused_sum();

  // operands.cpp
  const Operand& operand(size_t index) const;
  ptx::Type last_type() const;
  Reg register_of(uint32_t index);
  Reg read(const Operand& source, ptx::Type type);
  Reg read_address(const Operand& address, ptx::Space space);
  /// What stands before the offset in `[base + offset]`.
  Reg read_base(const Operand& base, ptx::Space space);
  const ptx::Variable* variable_named(const Operand& named) const;
  Reg short_address_of(const Operand& named);
  /// The whole address, for one that `short_address_of` has given.
  Reg lengthened(Reg local_address);
  Reg read_special(std::string_view name);
  Reg address_of(const Operand& named);
  Reg address_of_variable(const ptx::Variable& variable, int64_t offset);
  void write(const Operand& target, Reg value, ptx::Type type);
  static std::vector<const Operand*> flatten(const Operand& operand);

  // frame.cpp
  void lay_out_frame();
  uint32_t add_to_frame(const ptx::Variable& variable);
  uint32_t add_local_object(LocalObject object);
  Reg local_address(uint32_t object, int64_t offset);
  bool lower_variable_address();
  void lower_dynamic_stack();
  /// For a function that calls alloca: the mark to restore when it returns.
  std::optional<Reg> save_dynamic_stack();

  // calls.cpp
  void lower_call();
  void lower_return();
  void call_by_name(std::string_view name, std::vector<ParameterRegisters> arguments, const ParameterRegisters& result);
  void call_inline(FunctionRef callee, std::vector<ParameterRegisters> arguments, const ParameterRegisters& result);
  void call_through(Reg address, const std::vector<ParameterRegisters>& arguments, const ParameterRegisters& result);
  bool should_inline(FunctionRef callee) const;
  ParameterRegisters new_parameter(uint64_t size);
  ParameterRegisters& parameter_registers(const Operand& named);
  Reg read_parameter(const Operand& named, int64_t offset, ptx::Type type);
  void write_parameter(const Operand& named, int64_t offset, ptx::Type type, Reg value);

  // memory.cpp
  Access access_with_modifiers(findings::AccessKind kind) const;
  void emit_access(Access access, const Operand& address, std::vector<Reg> results, const std::vector<Reg>& values);
  void emit_access(Access access, Reg address, std::vector<Reg> results, const std::vector<Reg>& values);
  /// A load or store of any number of elements.
  void emit_vector_access(Access access, const Operand& address, const std::vector<Reg>& elements);
  std::vector<Reg> new_registers(size_t count, Width width);
  void lower_load();
  void lower_store();
  void lower_discard();
  void lower_atomic();
  void lower_wide_atomic(Access access);
  void lower_fence();
  void lower_convert_address();
  void lower_is_space();
  Reg is_in_window(Reg address, Window window);
  Reg is_read_only(Reg address, ptx::Space space);

  // asynchronous.cpp
  void lower_async();
  void lower_async_copy();
  void lower_tensor_map();
  /// For st.async and red.async.
  void complete_transfer(uint32_t bytes);
  void lower_mbarrier();
  void lower_mbarrier_init();
  void lower_mbarrier_wait();
  Access mbarrier_access(findings::AccessKind kind, MemoryOrder usual_order) const;
  /// Gives the state before the update.
  Reg update_mbarrier(AtomicOp update, Reg address, Reg first, Reg second, std::optional<AsyncQueue> takes_over = {});

  // clusters.cpp
  void lower_map_address();
  void lower_block_rank();
  void lower_cluster_barrier();
  /// These take addresses in the shared space.
  Reg address_in_block(Reg address, Reg rank);
  Reg rank_of(Reg address);
  Reg is_in_own_block(Reg address);

  // matrix.cpp and warpgroup.cpp
  void lower_matrix();
  void lower_matrix_product();
  void lower_matrix_transpose();
  void lower_tile_access();
  void lower_square_access();
  void lower_warpgroup();
  void lower_warpgroup_product();
  void meet_whole_warp(bool only_reads);
  std::vector<Reg> read_vector(const Operand& vector, size_t count, ptx::Type type);
  /// Repeats the values if there are fewer than `count`.
  void write_vector(const Operand& vector, const std::vector<Reg>& values, size_t count);

  // textures.cpp
  /// The handle, the layer and the coordinates, from `[handle, {...}]`.
  std::vector<Reg> read_place(const Operand& place, texture::Geometry geometry, ptx::Type type);
  void read_components(const Operand& vector, unsigned count, ptx::Type type, std::vector<Reg>& values);
  void write_texel(const Operand& target, const std::vector<Reg>& channels);
  void lower_fetch();
  void lower_surface_access();
  void lower_is_opaque_type();

  // synchronization.cpp
  void lower_barrier();
  void lower_collective();
  void lower_active_mask();
  void lower_sleep();

  KernelLowering& kernel_;
  Code& code_;
  const ptx::Module& module_;
  const ptx::Function& function_;
  const ptx::Body& body_;
  uint32_t context_;

  BlockId block_ = kNone;
  SiteId site_ = 0;
  const ptx::Instruction* instruction_ = nullptr;
  std::map<uint32_t, BlockId> labels_;
  BlockId return_block_ = kNone;
  BlockId whole_warp_block_ = kNone;  ///< The last that all lanes are known to start together.

  std::vector<Reg> registers_;
  Reg carry_ = kNone;
  Fusions fusions_;
  std::map<uint32_t, std::vector<Reg>> factors_;  ///< Of the fused products.
  std::vector<ParameterRegisters> parameters_;
  ParameterRegisters result_;
  std::map<uint32_t, ParameterRegisters> call_parameters_;

  Reg frame_bits_ = kNone;  ///< None in the kernel, whose frame is at 0.
  uint32_t frame_end_ = 0;
  std::map<const ptx::Variable*, uint32_t> frame_objects_;
  std::map<uint64_t, uint32_t> source_objects_;  ///< By offset in the depot.
};

/// Nothing if the register has nothing to do with clusters.
std::optional<Reg> read_cluster_special(Builder out, std::string_view name, uint8_t axis);

/// Throws ptx::ParseError.
Code lower(FunctionRef kernel, Linker& linker, bool with_notes = false);

}  // namespace warpsan::compile
