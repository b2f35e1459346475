// Calls, and the .param variables that carry their arguments.
#include <algorithm>
#include <array>
#include <cctype>
#include <string>

#include "compile/lower/lowering.h"
#include "support/align.h"

namespace warpsan::compile {
namespace {

using ptx::Type;
using Kind = ptx::Operand::Kind;

// Past this many PTX instructions only small functions are inlined, so that code cannot grow exponentially.
constexpr size_t kInliningBudget = 100'000;
constexpr size_t kSmallFunction = 30;
constexpr size_t kMaxInliningDepth = 100;
constexpr uint64_t kMaxParameterBytes = 8 << 20;

/// PTX Writer's Guide to Interoperability, "System Calls".
struct SystemFunction {
  std::string_view name;
  SystemCall::Function function;
  size_t arguments;
};
constexpr auto kSystemFunctions = std::to_array<SystemFunction>({
    {"vprintf", SystemCall::Function::printf, 2},
    {"malloc", SystemCall::Function::malloc, 1},
    {"__cuda_syscall_aligned_malloc", SystemCall::Function::malloc, 2},  // Every block starts a page.
    {"free", SystemCall::Function::free, 1},
    {"__assertfail", SystemCall::Function::assert_fail, 5},
});

/// The name without its prefix and the suffix of the per-thread default stream; empty for any other function.
std::string_view in_device_runtime(std::string_view name) {
  if (name.ends_with("_ptsz")) name = name.substr(0, name.rfind('_'));
  for (const std::string_view prefix : {"__cudaCDP2", "cuda"}) {
    if (!name.starts_with(prefix) || name.size() == prefix.size()) continue;
    if (std::isupper(static_cast<unsigned char>(name[prefix.size()])) != 0) return name.substr(prefix.size());
  }
  return {};
}

size_t register_count(uint64_t size) { return divide_up(size, 8); }

std::vector<Reg> concatenate(const std::vector<ParameterRegisters>& arguments, std::vector<Reg> all = {}) {
  for (const ParameterRegisters& argument : arguments) all.insert(all.end(), argument.begin(), argument.end());
  return all;
}

bool accepts(const ptx::Function& function, const std::vector<ParameterRegisters>& arguments) {
  return std::ranges::equal(function.parameters, arguments, [](const auto& parameter, const auto& argument) {
    return register_count(parameter.size) == argument.size();
  });
}

}  // namespace

/// It starts as zeros, so that a store to a part of a register does not depend on an unset one.
ParameterRegisters FunctionLowering::new_parameter(uint64_t size) {
  kernel_.parameter_bytes += size;
  if (kernel_.parameter_bytes > kMaxParameterBytes)
    throw ptx::ParseError(0, "the calls in a kernel pass more than the limit of 8 MiB by value");
  const Width width = size > 4 ? Width::wide : Width::narrow;
  ParameterRegisters pieces = new_registers(register_count(size), width);
  for (const Reg piece : pieces) build().copy(piece, code_.constant(0, width));
  return pieces;
}

ParameterRegisters& FunctionLowering::parameter_registers(const Operand& named) {
  if (named.kind == Kind::parameter && !function_.is_kernel) return parameters_[named.index];
  if (named.kind == Kind::result && named.index == 0) return result_;
  if (named.kind != Kind::variable) throw CannotLower();
  const auto [pieces, is_new] = call_parameters_.try_emplace(named.index);
  if (is_new) pieces->second = new_parameter(body_.variables[named.index].size);
  return pieces->second;
}

Reg FunctionLowering::read_parameter(const Operand& named, int64_t offset, Type type) {
  const unsigned bytes = ptx::size_of(type);
  if (named.kind == Kind::parameter && function_.is_kernel) {
    const ParameterSlot& slot = code_.parameters[named.index];
    if (offset < 0 || offset >= slot.size) throw CannotLower("a read outside a kernel parameter");
    return build().produce(ReadParameter{static_cast<uint32_t>(slot.offset + offset), type}, width_of(type));
  }
  const ParameterRegisters& pieces = parameter_registers(named);
  if (offset < 0 || offset % bytes != 0 || static_cast<size_t>(offset / 8) >= pieces.size()) throw CannotLower();
  Builder out = build();
  Reg value = pieces[offset / 8];
  if (offset % 8 != 0) {
    value = out.compute(out.width(value) == Width::wide ? "shr.u64" : "shr.u32", {value, out.narrow(offset % 8 * 8)});
  }
  value = out.resize(value, width_of(type));
  if (bytes == 1) return out.compute(ptx::is_signed(type) ? "cvt.s32.s8" : "cvt.u32.u8", {value});
  if (bytes == 2) return out.compute(ptx::is_signed(type) ? "cvt.s32.s16" : "cvt.u32.u16", {value});
  return value;
}

void FunctionLowering::write_parameter(const Operand& named, int64_t offset, Type type, Reg value) {
  const unsigned bytes = ptx::size_of(type);
  const ParameterRegisters& pieces = parameter_registers(named);
  if (offset < 0 || offset % bytes != 0 || static_cast<size_t>(offset / 8) >= pieces.size()) throw CannotLower();
  Builder out = build();
  const Reg piece = pieces[offset / 8];
  const bool is_wide = out.width(piece) == Width::wide;
  value = out.resize(value, out.width(piece));
  if (bytes < (is_wide ? 8 : 4)) {
    value =
        out.compute(is_wide ? "bfi.b64" : "bfi.b32", {value, piece, out.narrow(offset % 8 * 8), out.narrow(bytes * 8)});
  }
  out.copy(piece, value);
}

void FunctionLowering::lower_call() {
  const bool has_result = operand(0).kind == Kind::list;
  const Operand& target = operand(has_result ? 1 : 0);
  ParameterRegisters result;
  if (has_result && !operand(0).elements.empty()) {
    if (operand(0).elements.size() > 1) throw CannotLower();
    result = parameter_registers(operand(0).elements[0]);
  }
  std::vector<ParameterRegisters> arguments;
  if (const size_t list = has_result ? 2 : 1; list < instruction_->operands.size()) {
    for (const Operand& argument : operand(list).elements) arguments.push_back(parameter_registers(argument));
  }

  if (target.kind == Kind::reg) {
    for (const FunctionRef candidate : kernel_.linker.address_taken_functions()) {
      if (accepts(*candidate.function, arguments)) kernel_.require_callee(candidate, true);
    }
    call_through(read(target, Type::u64), arguments, result);
  } else {
    call_by_name(target.name, std::move(arguments), result);
  }
}

void FunctionLowering::call_by_name(std::string_view name, std::vector<ParameterRegisters> arguments,
                                    const ParameterRegisters& result) {
  if (const auto callee = kernel_.linker.find_function(&module_, name)) {
    if (callee->function->is_kernel || !accepts(*callee->function, arguments)) throw CannotLower();
    if (should_inline(*callee)) return call_inline(*callee, std::move(arguments), result);
    const bool recurses = std::ranges::count(kernel_.inlining, callee->function) != 0;
    return call_through(build().wide(kernel_.require_callee(*callee, recurses)), arguments, result);
  }
  const auto* system = std::ranges::find(kSystemFunctions, name, &SystemFunction::name);
  std::vector<Reg> sources = concatenate(arguments);
  if (const std::string_view function = in_device_runtime(name); !function.empty() && result.size() <= 1) {
    build().emit(SystemCall{SystemCall::Function::runtime, function}, result, std::move(sources));
    return;
  }
  if (system == kSystemFunctions.end() || system->arguments != sources.size() || result.size() > 1) {
    throw CannotLower(std::string(name), findings::UnsupportedCode::What::function);
  }
  build().emit(SystemCall{system->function}, result, std::move(sources));
}

bool FunctionLowering::should_inline(FunctionRef callee) const {
  if (std::ranges::count(kernel_.inlining, callee.function) != 0) return false;
  if (kernel_.inlining.size() >= kMaxInliningDepth || code_.sites.size() > 4 * kInliningBudget) return false;
  return code_.sites.size() < kInliningBudget ||
         callee.module->body(*callee.function).instructions.size() < kSmallFunction;
}

void FunctionLowering::call_inline(FunctionRef callee, std::vector<ParameterRegisters> arguments,
                                   const ParameterRegisters& result) {
  FunctionLowering inlined(kernel_, callee, this);
  inlined.block_ = block_;
  inlined.parameters_ = std::move(arguments);
  inlined.lower_body();
  block_ = inlined.block_;
  for (size_t i = 0; i < std::min(result.size(), inlined.result_.size()); ++i) {
    build().copy(result[i], inlined.result_[i]);
  }
}

void FunctionLowering::call_through(Reg address, const std::vector<ParameterRegisters>& arguments,
                                    const ParameterRegisters& result) {
  end_block(Call{frame_end_}, true, result, concatenate(arguments, {address}));
}

void FunctionLowering::lower_return() { jump_to(return_block_); }

}  // namespace warpsan::compile
