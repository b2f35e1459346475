// cp.async and mbarrier, in terms of loads, stores and atomics. A copy is made as soon as it is issued: whether the
// program waits for it is the race detector's to judge.
#include "compile/lower/bulk.h"

namespace warpsan::compile {
namespace {

using findings::AccessKind;
using ptx::Type;
using Kind = ptx::Operand::Kind;
using Step = AsyncCopyOrder::Step;

}  // namespace

void FunctionLowering::lower_async() {
  if (!instruction_->has("async")) throw CannotLower();
  const bool is_bulk = instruction_->has("bulk");
  const AsyncQueue queue = is_bulk ? AsyncQueue::bulk_groups : AsyncQueue::copies;
  if (instruction_->has("commit_group")) {
    build().emit(AsyncCopyOrder{Step::commit, 0, queue});
  } else if (instruction_->has("wait_group")) {
    build().emit(AsyncCopyOrder{Step::wait, static_cast<uint32_t>(operand(0).value), queue});
  } else if (instruction_->has("wait_all")) {
    build().emit(AsyncCopyOrder{Step::commit});
    build().emit(AsyncCopyOrder{Step::wait});
  } else if (instruction_->has("mbarrier")) {
    const Reg arrivals = build().narrow(instruction_->has("noinc") ? 1 : 0);
    const Reg mbarrier = read_address(operand(0), instruction_->space());
    update_mbarrier(AtomicOp::mbarrier_arrive, mbarrier, arrivals, build().narrow(0), queue);
  } else if (is_bulk) {
    BulkLowering(*this).lower_copy();
  } else {
    lower_async_copy();
  }
}

void FunctionLowering::lower_tensor_map() { BulkLowering(*this).lower_tensor_map(); }

void FunctionLowering::complete_transfer(uint32_t bytes) {
  BulkLowering(*this).signal_completion(read_address(operand(2), instruction_->space()), build().narrow(bytes));
}

void FunctionLowering::lower_async_copy() {
  const auto bytes = static_cast<uint32_t>(operand(2).value);
  if (bytes != 4 && bytes != 8 && bytes != 16) throw CannotLower();
  const Access load{.space = ptx::Space::global, .elements = static_cast<uint8_t>(bytes / 4), .is_async = true};
  const std::vector<Reg> words = new_registers(load.elements, Width::narrow);

  const size_t full_form = instruction_->has("L2::cache_hint") ? 4 : 3;
  const Operand& limit = instruction_->operands.size() > full_form ? operand(3) : operand(2);
  if (limit.kind == Kind::integer && limit.value == bytes) {
    emit_access(load, operand(1), words, {});
  } else {
    const bool is_ignore_flag = limit.kind == Kind::reg && body_.registers[limit.index].type == Type::pred;
    const Reg count =
        is_ignore_flag
            ? build().compute("selp.u32", {build().narrow(0), build().narrow(bytes), read(limit, Type::pred)})
            : read(limit, Type::u32);
    const BlockId partly = kernel_.new_block();
    const BlockId loaded = kernel_.new_block();
    branch_to(partly, build().compute("setp.ne.u32", {count, build().narrow(bytes)}));
    emit_access(load, operand(1), words, {});
    continue_in(loaded);
    block_ = partly;
    abort_if(build().compute("setp.gt.u32", {count, build().narrow(bytes)}), Cause::source_size);
    // A source of which nothing is read may be anywhere.
    const Reg source = build().resize(read_address(operand(1), load.space), Width::narrow);
    const Reg is_read = build().compute("setp.ne.u32", {count, build().narrow(0)});
    require_multiple(build().compute("selp.u32", {source, build().narrow(0), is_read}), bytes, Cause::copy_alignment);
    Access partial = load;
    partial.is_partial = true;
    emit_access(partial, operand(1), words, {count});
    continue_in(loaded);
  }

  Access store = load;
  store.kind = AccessKind::write;
  store.space = ptx::Space::shared;
  emit_access(store, operand(0), {}, words);
}

Access FunctionLowering::mbarrier_access(AccessKind kind, MemoryOrder usual_order) const {
  Access access = access_with_modifiers(kind);
  access.type = Type::b64;
  access.is_mbarrier = true;
  access.order = instruction_->has("relaxed") ? MemoryOrder::relaxed : usual_order;
  access.scope = Scope::cluster;
  return access;
}

Reg FunctionLowering::update_mbarrier(AtomicOp update, Reg address, Reg first, Reg second,
                                      std::optional<AsyncQueue> takes_over) {
  const bool releases = update == AtomicOp::mbarrier_arrive;
  Access access = mbarrier_access(AccessKind::atomic, releases ? MemoryOrder::release : MemoryOrder::relaxed);
  access.atomic = update;
  access.is_async = takes_over.has_value();
  access.queue = takes_over.value_or(AsyncQueue::copies);
  const Reg old = code_.new_register(Width::wide);
  emit_access(access, address, {old}, {build().resize(first, Width::wide), build().resize(second, Width::wide)});
  return old;
}

void FunctionLowering::lower_mbarrier() {
  const Reg zero = build().narrow(0);
  const auto mbarrier = [&](size_t index) { return read_address(operand(index), instruction_->space()); };
  if (instruction_->has("init")) {
    lower_mbarrier_init();
  } else if (instruction_->has("inval")) {
    // Atomic, because libcu++ lets the last thread to leave a pipeline do this with nothing to order it.
    update_mbarrier(AtomicOp::exchange, mbarrier(0), zero, zero);
  } else if (instruction_->has("arrive") || instruction_->has("arrive_drop")) {
    Reg count = instruction_->operands.size() > 2 ? read(operand(2), Type::u32) : build().narrow(1);
    if (instruction_->has("expect_tx")) {
      update_mbarrier(AtomicOp::mbarrier_expect, mbarrier(1), count, zero);
      count = build().narrow(1);
    }
    const Reg leaving = instruction_->has("arrive_drop") ? count : zero;
    write(operand(0), update_mbarrier(AtomicOp::mbarrier_arrive, mbarrier(1), count, leaving), Type::b64);
  } else if (instruction_->has("expect_tx")) {
    update_mbarrier(AtomicOp::mbarrier_expect, mbarrier(0), read(operand(1), Type::u32), zero);
  } else if (instruction_->has("complete_tx")) {
    update_mbarrier(AtomicOp::mbarrier_expect, mbarrier(0), build().compute("neg.s32", {read(operand(1), Type::u32)}),
                    zero);
  } else if (instruction_->has("pending_count")) {
    const Reg state = read(operand(1), Type::b32);
    write(operand(0), build().compute("and.b32", {state, build().narrow(MbarrierBits::kCountMask)}), Type::u32);
  } else if (instruction_->has("test_wait") || instruction_->has("try_wait")) {
    lower_mbarrier_wait();
  } else {
    throw CannotLower();
  }
}

/// A count of 0 does no harm until something arrives.
void FunctionLowering::lower_mbarrier_init() {
  const Reg count = read(operand(1), Type::u32);
  abort_if(build().compute("setp.gt.u32", {count, build().narrow(MbarrierBits::kCountMask)}), Cause::mbarrier_count);
  if (instruction_->space() == ptx::Space::generic) {
    const Reg is_shared = is_in_window(read_address(operand(0), ptx::Space::generic), Window::shared);
    abort_if(build().compute("not.pred", {is_shared}), Cause::mbarrier_space);
  }
  const Reg both_counts = build().narrow(1 + (1U << MbarrierBits::kExpectedShift));
  emit_access(mbarrier_access(AccessKind::write, MemoryOrder::weak), operand(0), {},
              {build().compute("mul.wide.u32", {count, both_counts})});
}

/// The awaited phase is over once the barrier's parity differs from it.
void FunctionLowering::lower_mbarrier_wait() {
  const Reg state = code_.new_register(Width::wide);
  emit_access(mbarrier_access(AccessKind::read, MemoryOrder::acquire), operand(1), {state}, {});
  Builder out = build();
  const auto parity_of = [&](Reg bits) {
    return out.resize(out.compute("shr.u64", {bits, out.narrow(MbarrierBits::kPhaseShift)}), Width::narrow);
  };
  const Reg awaited = instruction_->has("parity") ? out.compute("and.b32", {read(operand(2), Type::u32), out.narrow(1)})
                                                  : parity_of(read(operand(2), Type::b64));
  write(operand(0), out.compute("setp.ne.u32", {parity_of(state), awaited}), Type::pred);
}

}  // namespace warpsan::compile
