#include "compile/lower/bulk.h"

#include <algorithm>

#include "compile/address_layout.h"
#include "compile/lower/modifiers.h"

namespace warpsan::compile {
namespace {

using findings::AccessKind;
using ptx::Space;
using ptx::Type;

/// The second state space that the instruction names.
Space source_space(const ptx::Instruction& instruction) {
  return instruction.space() == Space::shared && instruction.has("global") ? Space::global : Space::shared;
}

}  // namespace

BulkLowering::BulkLowering(FunctionLowering& function)
    : function_(function),
      instruction_(*function.instruction_),
      reduction_(atomic_op_of(instruction_)),
      queue_(instruction_.has("bulk_group") ? AsyncQueue::bulk_groups : AsyncQueue::bulk_transfers) {}

void BulkLowering::lower_copy() {
  if (instruction_.has("prefetch")) return;
  const auto is_newer = [](std::string_view modifier) {
    return modifier == "cp_mask" || modifier.starts_with("cta_group") || modifier.starts_with("tile::") ||
           modifier.starts_with("im2col::");
  };
  if (std::ranges::any_of(instruction_.modifiers, is_newer)) throw CannotLower();
  return instruction_.has("tensor") ? lower_tensor_copy() : lower_plain_copy();
}

void BulkLowering::lower_plain_copy() {
  const Space to_space = instruction_.space(), from_space = source_space(instruction_);
  const Reg from = function_.read_address(function_.operand(1), from_space);
  const Reg bytes = function_.read(function_.operand(2), Type::u32);
  function_.require_multiple(bytes, kPieceBytes, Cause::bulk_size);
  deliver(function_.read_address(function_.operand(0), to_space), bytes, 3, [&](Reg to) {
    for_each_offset(bytes, kPieceBytes, [&](Reg offset) {
      const Words words = load_piece(from_space, advanced(from, offset));
      if (!reduction_) store_piece(to_space, advanced(to, offset), words);
    });
    if (!reduction_) return;
    function_.require_multiple(to, kPieceBytes, Cause::copy_alignment);
    reduce(function_.last_type(), to_space, to, from, bytes);
  });
}

void BulkLowering::deliver(Reg to, Reg bytes, size_t mbarrier_operand, const std::function<void(Reg)>& copy) {
  if (queue_ == AsyncQueue::bulk_groups) return copy(to);
  const Reg mbarrier = function_.read_address(function_.operand(mbarrier_operand), Space::shared);
  if (!instruction_.has("multicast::cluster")) {
    copy(to);
    return signal_completion(mbarrier, bytes);
  }
  const size_t mask_operand = mbarrier_operand + (instruction_.has("im2col") ? 2 : 1);
  const Reg receivers = function_.read(function_.operand(mask_operand), Type::b16);
  for_each_offset(build().narrow(SharedAddress::kMaxClusterBlocks), 1, [&](Reg rank) {
    when(equals(build().compute("bfe.u32", {receivers, rank, build().narrow(1)}), 1), [&] {
      copy(function_.address_in_block(to, rank));
      signal_completion(function_.address_in_block(mbarrier, rank), bytes);
    });
  });
}

void BulkLowering::signal_completion(Reg mbarrier, Reg bytes) {
  const Reg zero = build().narrow(0);
  function_.update_mbarrier(AtomicOp::mbarrier_arrive, mbarrier, zero, zero, queue_);
  function_.update_mbarrier(AtomicOp::mbarrier_expect, mbarrier, build().compute("neg.s32", {bytes}), zero);
}

BulkLowering::Words BulkLowering::load_piece(Space space, Reg address) {
  Words words = function_.new_registers(kPieceBytes / 4, Width::narrow);
  function_.emit_access({.space = space, .elements = kPieceBytes / 4, .is_async = true, .queue = queue_}, address,
                        words, {});
  return words;
}

void BulkLowering::store_piece(Space space, Reg address, const Words& words) {
  const Access store{.kind = AccessKind::write,
                     .space = space,
                     .elements = kPieceBytes / 4,
                     .is_async = space == Space::shared,
                     .queue = queue_};
  function_.emit_access(store, address, {}, words);
}

void BulkLowering::reduce(Type type, Space space, Reg to, Reg from, Reg bytes) {
  for_each_offset(bytes, ptx::size_of(type), [&](Reg offset) {
    const Words value = function_.new_registers(1, width_of(type));
    function_.emit_access({.space = Space::shared, .type = type}, advanced(from, offset), value, {});
    const Access update{
        .kind = AccessKind::atomic, .space = space, .type = type, .order = MemoryOrder::relaxed, .atomic = *reduction_};
    function_.emit_access(update, advanced(to, offset), {}, {value[0], value[0]});
  });
}

void BulkLowering::when(Reg predicate, const std::function<void()>& then, const std::function<void()>& otherwise) {
  const BlockId other = function_.kernel_.new_block(), after = function_.kernel_.new_block();
  function_.branch_to(other, predicate, false);
  then();
  function_.continue_in(after);
  function_.block_ = other;
  if (otherwise) otherwise();
  function_.continue_in(after);
}

void BulkLowering::for_each_offset(Reg end, uint32_t step, const std::function<void(Reg)>& body) {
  const Reg offset = function_.code_.new_register(Width::narrow);
  const BlockId loop = function_.kernel_.new_block(), after = function_.kernel_.new_block();
  build().copy(offset, build().narrow(0));
  function_.continue_in(loop);
  function_.branch_to(after, build().compute("setp.ge.u32", {offset, end}));
  body(offset);
  build().copy(offset, build().compute("add.s32", {offset, build().narrow(step)}));
  function_.continue_in(loop);
  function_.block_ = after;
}

Reg BulkLowering::advanced(Reg address, Reg offset) {
  Builder out = build();
  const Width width = out.width(address);
  return out.compute(width == Width::wide ? "add.s64" : "add.s32", {address, out.resize(offset, width)});
}

Reg BulkLowering::equals(Reg value, uint64_t constant) {
  return build().compute("setp.eq.u32", {value, build().narrow(constant)});
}

}  // namespace warpsan::compile
