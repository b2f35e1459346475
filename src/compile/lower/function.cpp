// The walk over a function's instructions, its control flow, and lane-wise instructions.
#include <string>
#include <utility>

#include "compile/lower/lowering.h"
#include "compile/lower/modifiers.h"

namespace warpsan::compile {
namespace {

using ptx::Type;
using Kind = ptx::Operand::Kind;

}  // namespace

FunctionLowering::FunctionLowering(KernelLowering& kernel, FunctionRef function, const FunctionLowering* caller)
    : kernel_(kernel),
      code_(kernel.code),
      module_(*function.module),
      function_(*function.function),
      body_(module_.body(function_)),
      context_(code_.contexts.size()),
      site_(code_.sites.size()),
      return_block_(kernel.new_block()),
      registers_(body_.registers.size(), kNone) {
  Context context{.module = &module_, .function = &function_, .root = context_};
  if (caller != nullptr) {
    context.inlined_at = caller->site_;
    context.root = code_.contexts[caller->context_].root;
    frame_bits_ = caller->frame_bits_;
    frame_end_ = caller->frame_end_;
  }
  code_.contexts.push_back(context);
  code_.sites.push_back({.context = context_});
}

BlockId FunctionLowering::lower_root() {
  const BlockId entry = block_ = kernel_.new_block();
  if (function_.is_kernel) {
    lower_body();
    build().emit(Exit{});
    return entry;
  }
  std::vector<Reg> arguments;
  for (const ptx::Variable& parameter : function_.parameters) {
    const ParameterRegisters& pieces = parameters_.emplace_back(new_parameter(parameter.size));
    arguments.insert(arguments.end(), pieces.begin(), pieces.end());
  }
  build().emit(Arrive{}, arguments);
  frame_bits_ = build().produce(ReadSpecial{ReadSpecial::Which::frame_bits}, Width::wide);
  lower_body();
  build().emit(Return{}, {}, result_);
  return entry;
}

void FunctionLowering::lower_body() {
  kernel_.inlining.push_back(&function_);
  if (!function_.results.empty()) result_ = new_parameter(function_.results[0].size);
  lay_out_frame();
  for (uint32_t pieces = 0; const ParameterRegisters& parameter : parameters_)
    note(Note::Of::parameter, parameter, std::exchange(pieces, pieces + parameter.size()));
  const std::optional<Reg> stack_mark = save_dynamic_stack();
  if (!module_.is_for_debugging()) fusions_ = find_fusions(body_);
  for (const ptx::Instruction& instruction : body_.instructions) {
    for (const Operand& operand : instruction.operands) {
      for (const Operand* element : flatten(operand)) {
        if (element->kind == Kind::label) block_at(element->index);
      }
    }
  }
  for (uint32_t index = 0;; ++index) {
    if (labels_.contains(index)) continue_in(labels_[index]);
    if (index == body_.instructions.size()) break;
    instruction_ = &body_.instructions[index];
    site_ = code_.sites.size();
    code_.sites.push_back({context_, instruction_});
    if (code_.has_notes) note_position();
    lower_guarded();
  }
  continue_in(return_block_);
  note(Note::Of::result, result_);
  if (stack_mark) build().emit(DynamicStack{DynamicStack::Step::restore}, {}, {*stack_mark});
  code_.contexts[context_].last_descendant = code_.contexts.size() - 1;
  kernel_.inlining.pop_back();
}

void FunctionLowering::note(Note::Of of, const std::vector<Reg>& values, uint32_t first_index) {
  if (!code_.has_notes) return;
  for (const Reg value : values) build().emit(Note{of, first_index++}, {}, {value});
}

/// A block that only jumps stays empty unless it starts a line, so that lanes meet where they do without notes.
void FunctionLowering::note_position() {
  const bool only_jumps = !instruction_->guard && (instruction_->opcode == "bra" || instruction_->opcode == "ret");
  const bool starts_line =
      instruction_ == body_.instructions.data() || instruction_[-1].location != instruction_->location;
  if (starts_line || !only_jumps) build().emit(Note{});
}

void FunctionLowering::lower_guarded() {
  BlockId skip = kNone;
  if (const auto& guard = instruction_->guard; guard && instruction_->opcode != "bra") {
    skip = kernel_.new_block();
    branch_to(skip, read(*guard, Type::pred), false);
  }
  const BlockId first = block_;
  const size_t kept = kernel_.blocks[first].instructions.size();
  try {
    lower_instruction();
  } catch (const CannotLower& error) {
    // What was lowered so far may lead to blocks that have no end yet.
    Block& block = kernel_.blocks[block_ = first];
    block.instructions.resize(kept);
    block.next = block.taken = kNone;
    const std::string detail = error.what();
    end_block(
        Unsupported{error.what_kind, detail.empty() ? with_modifiers(instruction_->opcode, *instruction_) : detail},
        false);
  }
  if (skip != kNone) continue_in(skip);
}

const FunctionLowering::Lowerings& FunctionLowering::lowerings() {
  using Self = FunctionLowering;
  // Never destroyed: programs launch kernels from their own destructors.
  static const auto& by_opcode = *new Lowerings{
      {"mov", &Self::lower_move},
      {"lop3", &Self::lower_logic_table},
      {"min", &Self::lower_extreme},
      {"max", &Self::lower_extreme},
      {"bra", &Self::lower_branch},
      {"brx", &Self::lower_indexed_branch},
      {"call", &Self::lower_call},
      {"ret", &Self::lower_return},
      {"exit", &Self::lower_exit},
      {"trap", &Self::lower_trap},
      {"brkpt", &Self::lower_trap},
      {"ld", &Self::lower_load},
      {"ldu", &Self::lower_load},
      {"st", &Self::lower_store},
      {"discard", &Self::lower_discard},
      {"atom", &Self::lower_atomic},
      {"red", &Self::lower_atomic},
      {"membar", &Self::lower_fence},
      {"fence", &Self::lower_fence},
      {"tex", &Self::lower_fetch},
      {"tld4", &Self::lower_fetch},
      {"suld", &Self::lower_surface_access},
      {"sust", &Self::lower_surface_access},
      {"sured", &Self::lower_surface_access},
      {"istypep", &Self::lower_is_opaque_type},
      {"cvta", &Self::lower_convert_address},
      {"isspacep", &Self::lower_is_space},
      {"cp", &Self::lower_async},
      {"tensormap", &Self::lower_tensor_map},
      {"mapa", &Self::lower_map_address},
      {"getctarank", &Self::lower_block_rank},
      {"alloca", &Self::lower_dynamic_stack},
      {"stacksave", &Self::lower_dynamic_stack},
      {"stackrestore", &Self::lower_dynamic_stack},
      {"mbarrier", &Self::lower_mbarrier},
      {"bar", &Self::lower_barrier},
      {"barrier", &Self::lower_barrier},
      {"shfl", &Self::lower_collective},
      {"vote", &Self::lower_collective},
      {"match", &Self::lower_collective},
      {"redux", &Self::lower_collective},
      {"elect", &Self::lower_collective},
      {"wmma", &Self::lower_matrix},
      {"mma", &Self::lower_matrix},
      {"wgmma", &Self::lower_matrix},
      {"ldmatrix", &Self::lower_matrix},
      {"stmatrix", &Self::lower_matrix},
      {"movmatrix", &Self::lower_matrix},
      {"activemask", &Self::lower_active_mask},
      {"nanosleep", &Self::lower_sleep},
      {"createpolicy", &Self::lower_cache_policy},
      {"prefetch", &Self::lower_hint},
      {"prefetchu", &Self::lower_hint},
      {"applypriority", &Self::lower_hint},
      {"pmevent", &Self::lower_hint},
      {"setmaxnreg", &Self::lower_hint},
      {"griddepcontrol", &Self::lower_hint},
  };
  return by_opcode;
}

void FunctionLowering::lower_instruction() {
  const auto found = lowerings().find(instruction_->opcode);
  if (found != lowerings().end()) {
    (this->*found->second)();
  } else if (!lower_variable_address() && !lower_fused_sum()) {
    lower_compute();
  }
}

void FunctionLowering::lower_compute() {
  const auto operation = isa::decode(*instruction_);
  if (!operation) throw CannotLower();
  std::vector<const Operand*> operands;
  for (const Operand& each : instruction_->operands) {
    for (const Operand* element : flatten(each)) operands.push_back(element);
  }
  const size_t result_count = operation->results.size() - (operation->writes_carry ? 1 : 0);
  const size_t source_count = operation->sources.size() - (operation->reads_carry ? 1 : 0);
  if (operands.size() != result_count + source_count) throw CannotLower();
  if (carry_ == kNone) carry_ = code_.new_register(Width::narrow);

  std::vector<Reg> sources;
  sources.reserve(operation->sources.size());
  for (size_t i = 0; i < source_count; ++i) sources.push_back(read(*operands[result_count + i], operation->sources[i]));
  if (operation->reads_carry) sources.push_back(carry_);
  std::vector<Reg> results;
  results.reserve(operation->results.size());
  for (const Type type : operation->results) results.push_back(code_.new_register(width_of(type)));

  build().emit(make_compute(*instruction_, *operation), results, std::move(sources));
  for (size_t i = 0; i < result_count; ++i) write(*operands[i], results[i], operation->results[i]);
  if (operation->writes_carry) build().copy(carry_, results.back());
}

void FunctionLowering::lower_move() {
  const auto targets = flatten(operand(0));
  const auto sources = flatten(operand(1));
  if (targets.size() != sources.size()) {
    lower_compute();
    return;
  }
  const Type type = last_type();
  if (targets.size() == 1) return write(*targets[0], read(*sources[0], type), type);
  // A target may be the source of a later element.
  const std::vector<Reg> values = new_registers(sources.size(), width_of(type));
  for (size_t i = 0; i < values.size(); ++i) build().copy(values[i], read(*sources[i], type));
  for (size_t i = 0; i < values.size(); ++i) write(*targets[i], values[i], type);
}

void FunctionLowering::lower_logic_table() {
  const auto targets = flatten(operand(0));
  if (targets.size() != 2) return lower_compute();
  std::vector<Reg> sources;
  for (size_t i = 1; i <= 4; ++i) sources.push_back(read(operand(i), Type::b32));
  const Reg bits = build().compute("lop3.b32", sources);
  const Reg holds = build().compute(instruction_->has("or") ? "setp.ne.or.b32" : "setp.ne.and.b32",
                                    {bits, build().narrow(0), read(operand(5), Type::pred)});
  write(*targets[0], bits, Type::b32);
  write(*targets[1], holds, Type::pred);
}

/// For sm_100 and later, nvcc joins two of these into one with three sources.
void FunctionLowering::lower_extreme() {
  if (instruction_->operands.size() != 4) return lower_compute();
  const std::string name = with_modifiers(instruction_->opcode, *instruction_);
  const Reg of_two = build().compute(name, {read(operand(1), last_type()), read(operand(2), last_type())});
  write(operand(0), build().compute(name, {of_two, read(operand(3), last_type())}), last_type());
}

void FunctionLowering::lower_branch() {
  if (operand(0).kind != Kind::label) throw CannotLower();
  const BlockId target = block_at(operand(0).index);
  if (const auto& guard = instruction_->guard) {
    branch_to(target, read(*guard, Type::pred));
  } else {
    jump_to(target);
  }
}

void FunctionLowering::lower_indexed_branch() {
  const Reg index = read(operand(0), Type::u32);
  uint32_t position = 0;
  for (const Operand& label : operand(1).elements) {
    if (label.kind != Kind::label) throw CannotLower();
    branch_to(block_at(label.index), build().compute("setp.eq.u32", {index, build().narrow(position++)}));
  }
  lower_trap();
}

void FunctionLowering::lower_exit() { end_block(Exit{}, false); }

void FunctionLowering::lower_trap() { end_block(Abort{}, false); }

// These change timing and nothing else. Launches run one after another, which is all that griddepcontrol asks for.
void FunctionLowering::lower_hint() {}

void FunctionLowering::lower_cache_policy() { write(operand(0), build().wide(0), Type::b64); }

BlockId FunctionLowering::block_at(uint32_t instruction) {
  const auto [label, is_new] = labels_.try_emplace(instruction);
  if (is_new) label->second = kernel_.new_block();
  return label->second;
}

void FunctionLowering::jump_to(BlockId target) {
  continue_in(target);
  block_ = kernel_.new_block();
}

void FunctionLowering::continue_in(BlockId target) {
  build().emit(Jump{});
  kernel_.blocks[block_].next = target;
  block_ = target;
}

void FunctionLowering::branch_to(BlockId target, Reg predicate, bool when) {
  Block& from = kernel_.blocks[block_];
  end_block(Branch{}, true, {}, {predicate});
  from.taken = target;
  if (!when) std::swap(from.taken, from.next);
}

void FunctionLowering::abort_if(Reg predicate, Cause cause) {
  const BlockId after = kernel_.new_block();
  branch_to(after, predicate, false);
  build().emit(Abort{cause});
  block_ = after;
}

void FunctionLowering::require_multiple(Reg value, uint32_t power_of_two, Cause cause) {
  Builder out = build();
  const Reg rest = out.compute("and.b32", {out.resize(value, Width::narrow), out.narrow(power_of_two - 1)});
  abort_if(out.compute("setp.ne.u32", {rest, out.narrow(0)}), cause);
}

}  // namespace warpsan::compile
