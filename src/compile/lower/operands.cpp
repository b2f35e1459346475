// Reading and writing operands: registers, literals, special registers and the addresses of names.
#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <string>

#include "compile/lower/lowering.h"
#include "compile/lower/modifiers.h"

namespace warpsan::compile {
namespace {

using ptx::Type;
using Kind = ptx::Operand::Kind;
using Which = ReadSpecial::Which;

/// PTX ISA, "Constants": a literal is converted to the floating-point type of its use.
uint64_t literal_bits(const ptx::Operand& literal, Type type) {
  if (type == Type::pred) return literal.value != 0 ? ~0U : 0;
  auto number = static_cast<double>(literal.value);
  if (literal.kind == Kind::f32) number = std::bit_cast<float>(static_cast<uint32_t>(literal.value));
  if (literal.kind == Kind::f64) number = std::bit_cast<double>(literal.value);
  if (type == Type::f32 && literal.kind != Kind::f32) return std::bit_cast<uint32_t>(static_cast<float>(number));
  if (type == Type::f64 && literal.kind != Kind::f64) return std::bit_cast<uint64_t>(number);
  return literal.value;
}

std::string short_address_in(const ptx::Instruction& instruction) {
  return with_modifiers(instruction.opcode, instruction) + ", with an address of 32 bits";
}

constexpr auto kSpecials = std::to_array<std::pair<std::string_view, Which>>({
    {"%tid", Which::thread_index},
    {"%ntid", Which::block_size},
    {"%ctaid", Which::block_index},
    {"%nctaid", Which::grid_size},
    {"%laneid", Which::lane},
    {"%warpid", Which::warp},
    {"%nwarpid", Which::warps_per_multiprocessor},
    {"%gridid", Which::launch_number},
    {"%smid", Which::multiprocessor},
    {"%nsmid", Which::multiprocessors},
    {"%dynamic_smem_size", Which::dynamic_shared_bytes},
    {"%total_smem_size", Which::total_shared_bytes},
    {"%clock", Which::clock},
    {"%clock_hi", Which::clock},
    {"%clock64", Which::clock},
    {"%globaltimer", Which::global_timer},
    {"%globaltimer_lo", Which::global_timer},
    {"%globaltimer_hi", Which::global_timer},
});

/// Each lane mask is a constant shifted left by the lane number, perhaps inverted.
struct LaneMaskForm {
  std::string_view name;
  uint32_t shifted;
  bool inverted;
};
constexpr auto kLaneMasks = std::to_array<LaneMaskForm>({
    {"%lanemask_eq", 1, false},
    {"%lanemask_ge", ~0U, false},
    {"%lanemask_gt", ~1U, false},
    {"%lanemask_lt", ~0U, true},
    {"%lanemask_le", ~1U, true},
});

}  // namespace

const ptx::Operand& FunctionLowering::operand(size_t index) const {
  if (index >= instruction_->operands.size()) throw CannotLower();
  return instruction_->operands[index];
}

Type FunctionLowering::last_type() const {
  const std::vector<Type> types = instruction_->types();
  if (types.empty()) throw CannotLower();
  // The parser gives a .b128 register as a vector of two halves.
  return types.back() == Type::b128 ? Type::b64 : types.back();
}

std::vector<const ptx::Operand*> FunctionLowering::flatten(const Operand& operand) {
  if (operand.kind != Kind::vector && operand.kind != Kind::pair && operand.kind != Kind::list) return {&operand};
  std::vector<const Operand*> elements;
  elements.reserve(operand.elements.size());
  for (const Operand& element : operand.elements) elements.push_back(&element);
  return elements;
}

Reg FunctionLowering::register_of(uint32_t index) {
  if (registers_[index] == kNone) {
    const ptx::Register& declared = body_.registers[index];
    registers_[index] = code_.new_register(width_of(declared.type));
    code_.registers.back().declared = &declared;
  }
  return registers_[index];
}

Reg FunctionLowering::read(const Operand& source, Type type) {
  const Width width = width_of(type);
  switch (source.kind) {
    case Kind::reg: {
      const Reg value = build().resize(register_of(source.index), width);
      return source.negated && type == Type::pred ? build().compute("not.pred", {value}) : value;
    }
    case Kind::integer:
    case Kind::f32:
    case Kind::f64:
      return code_.constant(literal_bits(source, type), width);
    case Kind::special:
      return build().resize(read_special(source.name), width);
    default:
      return width == Width::narrow ? short_address_of(source) : address_of(source);
  }
}

void FunctionLowering::write(const Operand& target, Reg value, Type type) {
  if (target.kind == Kind::sink) return;
  if (target.kind != Kind::reg) throw CannotLower();
  const Reg reg = register_of(target.index);
  // PTX ISA, "Operand Size Exceeding Instruction-Type Size"
  build().copy(reg, build().resize(value, code_.registers[reg].width, ptx::is_signed(type)));
  if (code_.has_notes) note(Note::Of::reg, {reg}, target.index);
}

Reg FunctionLowering::read_address(const Operand& address, ptx::Space space) {
  if (address.kind != Kind::address || address.elements.size() != 1) throw CannotLower();
  const Reg base = read_base(address.elements[0], space);
  if (address.value == 0) return base;
  const Width width = build().width(base);
  return build().compute(width == Width::narrow ? "add.s32" : "add.s64", {base, code_.constant(address.value, width)});
}

Reg FunctionLowering::read_base(const Operand& base, ptx::Space space) {
  using enum ptx::Space;
  if (space == shared) return read(base, Type::u32);
  if (const ptx::Variable* variable = variable_named(base);
      space == generic && variable != nullptr && variable->space == shared)
    return build().wide(window_base(Window::shared) + kernel_.shared_address(*variable) + base.value);
  const Reg address = read(base, Type::u64);
  const bool is_short = base.kind == Kind::reg && width_of(body_.registers[base.index].type) == Width::narrow;
  if (!is_short || space == generic || space == global) return address;
  if (space != local || !kernel_.has_short_locals) throw CannotLower(short_address_in(*instruction_));
  return lengthened(address);
}

const ptx::Variable* FunctionLowering::variable_named(const Operand& named) const {
  if (named.kind == Kind::variable) return &body_.variables[named.index];
  return named.kind == Kind::symbol ? kernel_.linker.find_variable(&module_, named.name) : nullptr;
}

/// A shared address fits in 32 bits, and so does all but the window of the first local objects outside real calls.
Reg FunctionLowering::short_address_of(const Operand& named) {
  const Reg address = address_of(named);
  const std::optional<uint64_t> known = code_.registers[address].constant;
  const bool is_local = known && window_of(*known) == Window::local;
  if (!known || *known - (is_local ? window_base(Window::local) : 0) > UINT32_MAX)
    throw CannotLower(short_address_in(*instruction_));
  kernel_.has_short_locals |= is_local;
  return build().resize(address, Width::narrow);
}

Reg FunctionLowering::lengthened(Reg local_address) {
  return build().compute("or.b64", {local_address, build().wide(window_base(Window::local))});
}

Reg FunctionLowering::read_special(std::string_view name) {
  Builder out = build();
  const std::string_view stem = name.substr(0, name.find('.'));
  const auto component = static_cast<uint8_t>(stem == name ? 0 : name.back() - 'x');
  for (const auto& [known, which] : kSpecials) {
    if (known != stem || component > 2) continue;
    const bool is_wide = which == Which::clock || which == Which::global_timer || which == Which::launch_number;
    const Reg value = out.produce(ReadSpecial{which, component}, is_wide ? Width::wide : Width::narrow);
    return name.ends_with("_hi") ? out.compute("shr.u64", {value, out.narrow(32)}) : value;
  }
  if (const auto value = component <= 2 ? read_cluster_special(out, stem, component) : std::nullopt) return *value;
  if (name == "%aggr_smem_size") {
    const Reg total = out.produce(ReadSpecial{Which::total_shared_bytes}, Width::narrow);
    return out.compute("add.u32", {total, out.narrow(SharedAddress::kReservedBytes)});
  }
  for (const LaneMaskForm& form : kLaneMasks) {
    if (form.name != stem) continue;
    const Reg lane = out.produce(ReadSpecial{Which::lane}, Width::narrow);
    const Reg mask = out.compute("shl.b32", {out.narrow(form.shifted), lane});
    return form.inverted ? out.compute("not.b32", {mask}) : mask;
  }
  if (name == "%current_graph_exec") {
    return out.produce(SystemCall{SystemCall::Function::runtime, "GetCurrentGraphExec"}, Width::wide);
  }
  if (name == "%reserved_smem_offset_1") return out.narrow(kernel_.reserved_shared_address());
  if (constexpr std::string_view kEnvironment = "%envreg"; name.starts_with(kEnvironment)) {
    uint8_t number = 0;
    std::from_chars(name.begin() + kEnvironment.size(), name.end(), number);
    return out.produce(ReadSpecial{Which::environment, number}, Width::narrow);
  }
  throw CannotLower(std::string(name));
}

Reg FunctionLowering::address_of(const Operand& named) {
  if (const ptx::Variable* variable = variable_named(named)) return address_of_variable(*variable, named.value);
  if (named.kind == Kind::parameter) {
    const ptx::Variable& parameter = function_.parameters[named.index];
    if (!function_.is_kernel) return address_of_variable(parameter, named.value);
    auto& copy = code_.parameters[named.index].copy;
    if (!copy) copy = kernel_.linker.allocate(findings::ObjectKind::kernel_parameter, parameter.name, parameter.size);
    return build().wide(copy->address + named.value);
  }
  if (named.kind != Kind::symbol) throw CannotLower();
  if (const auto function = kernel_.linker.find_function(&module_, named.name)) {
    return build().wide(kernel_.linker.address_of(*function->function));
  }
  throw CannotLower(std::string(named.name), findings::UnsupportedCode::What::function);
}

Reg FunctionLowering::address_of_variable(const ptx::Variable& variable, int64_t offset) {
  if (variable.space == ptx::Space::shared) return build().wide(kernel_.shared_address(variable) + offset);
  if (variable.space == ptx::Space::global || variable.space == ptx::Space::constant) {
    return build().wide(kernel_.linker.storage(variable)->address + offset);
  }
  const auto object = frame_objects_.find(&variable);
  if (object == frame_objects_.end()) throw CannotLower();
  return local_address(object->second, offset);
}

}  // namespace warpsan::compile
