// Loads, stores, atomics and fences. Cache hints change timing alone, and are passed over.
#include <algorithm>
#include <limits>

#include "compile/address_layout.h"
#include "compile/lower/lowering.h"
#include "compile/lower/modifiers.h"

namespace warpsan::compile {
namespace {

using findings::AccessKind;
using ptx::Space;
using ptx::Type;
using Kind = ptx::Operand::Kind;

std::optional<MemoryOrder> order_of(const ptx::Instruction& instruction) {
  using enum MemoryOrder;
  return choose<MemoryOrder>(
      instruction,
      {{"relaxed", relaxed}, {"acquire", acquire}, {"release", release}, {"acq_rel", acq_rel}, {"sc", seq_cst}});
}

std::optional<Scope> scope_of(const ptx::Instruction& instruction) {
  using enum Scope;
  return choose<Scope>(instruction,
                       {{"cta", block}, {"cluster", cluster}, {"gpu", device}, {"gl", device}, {"sys", system}});
}

/// The variable in `[name + offset]`, if it is a parameter that lives in registers or is read once for a launch.
const ptx::Operand* named_parameter(const ptx::Instruction& instruction, const ptx::Operand& address) {
  if (instruction.space() != Space::param || address.elements.empty()) return nullptr;
  return address.elements[0].kind != Kind::reg ? address.elements.data() : nullptr;
}

}  // namespace

std::optional<AtomicOp> atomic_op_of(const ptx::Instruction& instruction) {
  using enum AtomicOp;
  return choose<AtomicOp>(instruction, {{"add", add},
                                        {"min", min},
                                        {"max", max},
                                        {"inc", increment},
                                        {"dec", decrement},
                                        {"and", bit_and},
                                        {"or", bit_or},
                                        {"xor", bit_xor},
                                        {"exch", exchange},
                                        {"cas", compare_exchange}});
}

Access FunctionLowering::access_with_modifiers(AccessKind kind) const {
  return {
      .kind = kind,
      .space = instruction_->space(),
      .order = order_of(*instruction_).value_or(kind == AccessKind::atomic ? MemoryOrder::relaxed : MemoryOrder::weak),
      .scope = scope_of(*instruction_).value_or(Scope::device),
      .is_volatile = instruction_->has("volatile")};
}

void FunctionLowering::emit_access(Access access, const Operand& address, std::vector<Reg> results,
                                   const std::vector<Reg>& values) {
  if (address.kind != Kind::address || address.elements.size() != 1) throw CannotLower();
  if (access.elements > 4 || access.elements == 3) throw CannotLower();
  const int64_t offset = address.value + access.offset;
  const bool fits = offset >= std::numeric_limits<int32_t>::min() && offset <= std::numeric_limits<int32_t>::max();
  access.offset = fits ? static_cast<int32_t>(offset) : 0;
  std::vector<Reg> sources{read_base(address.elements[0], access.space), build().wide(fits ? 0 : offset)};
  sources.insert(sources.end(), values.begin(), values.end());
  build().emit(access, std::move(results), std::move(sources));
}

void FunctionLowering::emit_access(Access access, Reg address, std::vector<Reg> results,
                                   const std::vector<Reg>& values) {
  std::vector<Reg> sources{address, build().wide(0)};
  sources.insert(sources.end(), values.begin(), values.end());
  build().emit(access, std::move(results), std::move(sources));
}

void FunctionLowering::emit_vector_access(Access access, const Operand& address, const std::vector<Reg>& elements) {
  constexpr size_t kMostBytes = 16;
  access.elements = std::min(elements.size(), kMostBytes / std::max(ptx::size_of(access.type), 4U));
  if (access.elements == 0 || elements.size() % access.elements != 0) throw CannotLower();
  if (elements.size() > access.elements) {
    const Cause cause = instruction_->opcode == "discard" ? Cause::discard_alignment : Cause::vector_alignment;
    require_multiple(read_address(address, access.space), elements.size() * ptx::size_of(access.type), cause);
  }
  for (auto first = elements.begin(); first != elements.end(); first += access.elements) {
    const std::vector<Reg> some(first, first + access.elements), none;
    const bool reads = access.kind == AccessKind::read;
    emit_access(access, address, reads ? some : none, reads ? none : some);
    access.offset += static_cast<int32_t>(access.bytes());
  }
}

std::vector<Reg> FunctionLowering::new_registers(size_t count, Width width) {
  std::vector<Reg> registers(count);
  for (Reg& reg : registers) reg = code_.new_register(width);
  return registers;
}

void FunctionLowering::lower_load() {
  const Type type = last_type();
  const auto targets = flatten(operand(0));
  const Operand& address = operand(1);
  std::vector<Reg> values;
  if (const Operand* parameter = named_parameter(*instruction_, address)) {
    for (int64_t offset = address.value + parameter->value; values.size() < targets.size();
         offset += ptx::size_of(type)) {
      values.push_back(read_parameter(*parameter, offset, type));
    }
  } else {
    Access access = access_with_modifiers(AccessKind::read);
    access.type = type;
    values = new_registers(targets.size(), width_of(type));
    emit_vector_access(access, address, values);
  }
  for (size_t i = 0; i < targets.size(); ++i) write(*targets[i], values[i], type);
}

void FunctionLowering::lower_store() {
  if (instruction_->has("bulk")) throw CannotLower();
  const Type type = last_type();
  const Operand& address = operand(0);
  std::vector<Reg> values;
  for (const Operand* source : flatten(operand(1))) values.push_back(read(*source, type));
  if (const Operand* parameter = named_parameter(*instruction_, address)) {
    int64_t offset = address.value + parameter->value;
    for (const Reg value : values) {
      write_parameter(*parameter, offset, type, value);
      offset += ptx::size_of(type);
    }
    return;
  }
  Access access = access_with_modifiers(AccessKind::write);
  access.type = type;
  access.is_async = instruction_->has("async");
  access.queue = AsyncQueue::bulk_transfers;
  emit_vector_access(access, address, values);
  if (access.is_async) complete_transfer(values.size() * ptx::size_of(type));
}

/// PTX ISA, "discard": it is like a store of values that nobody has set.
void FunctionLowering::lower_discard() {
  constexpr size_t kWords = 128 / 4;
  const Reg unset = build().produce(Undefine{}, Width::narrow);
  emit_vector_access({.kind = AccessKind::write, .space = Space::global}, operand(0), std::vector<Reg>(kWords, unset));
}

void FunctionLowering::lower_atomic() {
  const auto update = atomic_op_of(*instruction_);
  if (!update) throw CannotLower();
  Access access = access_with_modifiers(AccessKind::atomic);
  access.type = last_type();
  access.atomic = *update;
  if (instruction_->has("b128")) return lower_wide_atomic(access);

  // PTX ISA, "atom": the elements of a vector are updated atomically each on its own.
  const size_t first = instruction_->opcode == "atom" ? 1 : 0;
  const auto sources = flatten(operand(first + 1));
  if (sources.size() > 1) {
    access.space = Space::global;  // Even where the instruction names none.
    require_multiple(read_address(operand(first), instruction_->space()), sources.size() * access.bytes(),
                     Cause::vector_alignment);
  }
  const std::vector<Reg> olds = new_registers(sources.size(), width_of(access.type));
  for (size_t i = 0; i < sources.size(); ++i) {
    const Reg value = read(*sources[i], access.type);
    const Reg second = *update == AtomicOp::compare_exchange ? read(operand(first + 2), access.type) : value;
    access.offset = static_cast<int32_t>(i * access.bytes());
    emit_access(access, operand(first), {olds[i]}, {value, second});
  }
  if (instruction_->has("async")) complete_transfer(access.bytes());
  if (first == 0) return;
  const auto targets = flatten(operand(0));
  for (size_t i = 0; i < std::min(targets.size(), olds.size()); ++i) write(*targets[i], olds[i], access.type);
}

void FunctionLowering::lower_wide_atomic(Access access) {
  access.elements = 2;
  std::vector<Reg> values;
  for (const size_t index : {2, access.atomic == AtomicOp::compare_exchange ? 3 : 2}) {
    for (const Operand* half : flatten(operand(index))) values.push_back(read(*half, access.type));
  }
  if (values.size() != 4) throw CannotLower();
  const std::vector<Reg> olds = new_registers(2, Width::wide);
  emit_access(access, operand(1), olds, values);
  const auto halves = flatten(operand(0));
  if (halves.size() > olds.size()) throw CannotLower();
  for (size_t i = 0; i < halves.size(); ++i) write(*halves[i], olds[i], access.type);
}

void FunctionLowering::lower_fence() {
  if (instruction_->modifiers.empty()) throw CannotLower();
  if (instruction_->modifiers[0].starts_with("proxy")) {
    // Here every proxy sees the same memory. Only the race check wants to know, and only of shared memory.
    const auto is_async = [](std::string_view modifier) { return modifier.starts_with("async"); };
    if (std::ranges::any_of(instruction_->modifiers, is_async) && !instruction_->has("global"))
      build().emit(AsyncCopyOrder{AsyncCopyOrder::Step::proxy_fence});
    return;
  }
  const MemoryOrder usual = instruction_->opcode == "membar" ? MemoryOrder::seq_cst : MemoryOrder::acq_rel;
  build().emit(Fence{order_of(*instruction_).value_or(usual), scope_of(*instruction_).value_or(Scope::device)});
}

/// Only shared addresses differ from their generic form.
void FunctionLowering::lower_convert_address() {
  Reg address = read(operand(1), last_type());
  if (instruction_->space() == Space::local && kernel_.has_short_locals)
    address = lengthened(build().resize(address, Width::wide));
  if (instruction_->space() == Space::shared) {
    Builder out = build();
    const uint64_t window = window_base(Window::shared);
    address = out.compute("add.s64",
                          {out.resize(address, Width::wide), out.wide(instruction_->has("to") ? -window : window)});
  }
  write(operand(0), address, Type::u64);
}

/// Constants and parameters lie among the allocations here, so each is tested for.
Reg FunctionLowering::is_read_only(Reg address, Space space) {
  Builder out = build();
  Reg is_inside = out.narrow(0);
  const auto test = [&](const memory::Allocation& object) {
    const Reg offset = out.compute("sub.u64", {address, out.wide(object.address)});
    is_inside = out.compute("setp.lt.or.u64", {offset, out.wide(object.size()), is_inside});
  };
  for (const ptx::Variable& variable : module_.variables()) {
    if (variable.space != Space::constant || space != Space::constant) continue;
    if (const ptx::Variable* defined = kernel_.linker.find_variable(&module_, variable.name))
      test(*kernel_.linker.storage(*defined));
  }
  for (const ParameterSlot& parameter : code_.parameters) {
    if (parameter.copy && space == Space::param) test(*parameter.copy);
  }
  return is_inside;
}

Reg FunctionLowering::is_in_window(Reg address, Window window) {
  Builder out = build();
  const Reg top_bits = out.compute("shr.u64", {address, out.narrow(kWindowShift)});
  return out.compute("setp.eq.u64", {top_bits, out.wide(static_cast<uint64_t>(window))});
}

void FunctionLowering::lower_is_space() {
  const Space space = instruction_->space();
  const Reg address = read(operand(1), Type::u64);
  if (space == Space::constant || space == Space::param)
    return write(operand(0), is_read_only(address, space), Type::pred);
  Builder out = build();
  Window window = Window::global;
  if (space == Space::shared) window = Window::shared;
  if (space == Space::local) window = Window::local;
  Reg is_inside = is_in_window(address, window);
  if (space == Space::global)
    is_inside = out.compute("and.pred", {is_inside, out.compute("not.pred", {is_read_only(address, Space::constant)})});
  if (space == Space::shared && code_.uses_cluster && !instruction_->has("shared::cluster"))
    is_inside = out.compute("and.pred", {is_inside, is_in_own_block(out.resize(address, Width::narrow))});
  write(operand(0), is_inside, Type::pred);
}

}  // namespace warpsan::compile
