// Reading and writing operands: registers, literals, special registers and the addresses of names.
#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <string>

#include "compile/lower/lowering.h"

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

constexpr auto kSpecials = std::to_array<std::pair<std::string_view, Which>>({
    {"%tid", Which::thread_index},
    {"%ntid", Which::block_size},
    {"%ctaid", Which::block_index},
    {"%nctaid", Which::grid_size},
    {"%laneid", Which::lane},
    {"%warpid", Which::warp},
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

constexpr uint32_t kWarpsPerMultiprocessor = 64;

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
      return build().resize(address_of(source), width);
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
  const Type type = space == ptx::Space::shared ? Type::u32 : Type::u64;
  const Reg base = read(address.elements[0], type);
  if (address.value == 0) return base;
  return build().compute(type == Type::u32 ? "add.s32" : "add.s64",
                         {base, code_.constant(address.value, width_of(type))});
}

Reg FunctionLowering::read_special(std::string_view name) {
  Builder out = build();
  const std::string_view stem = name.substr(0, name.find('.'));
  const auto component = static_cast<uint8_t>(stem == name ? 0 : name.back() - 'x');
  for (const auto& [known, which] : kSpecials) {
    if (known != stem || component > 2) continue;
    const bool is_time = which == Which::clock || which == Which::global_timer;
    const Reg value = out.produce(ReadSpecial{which, component}, is_time ? Width::wide : Width::narrow);
    return name.ends_with("_hi") ? out.compute("shr.u64", {value, out.narrow(32)}) : value;
  }
  if (const auto value = component <= 2 ? read_cluster_special(out, stem, component) : std::nullopt) return *value;
  if (name == "%nwarpid") return out.narrow(kWarpsPerMultiprocessor);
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
  if (named.kind == Kind::variable) return address_of_variable(body_.variables[named.index], named.value);
  if (named.kind == Kind::parameter) {
    const ptx::Variable& parameter = function_.parameters[named.index];
    if (!function_.is_kernel) return address_of_variable(parameter, named.value);
    auto& copy = code_.parameters[named.index].copy;
    if (!copy) copy = kernel_.linker.allocate(findings::ObjectKind::kernel_parameter, parameter.name, parameter.size);
    return build().wide(copy->address + named.value);
  }
  if (named.kind != Kind::symbol) throw CannotLower();
  if (const ptx::Variable* variable = kernel_.linker.find_variable(&module_, named.name)) {
    return address_of_variable(*variable, named.value);
  }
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
