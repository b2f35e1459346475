#include "ptx/parse/register_passing.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace warpsan::ptx {
namespace {

using Kind = Operand::Kind;

bool is_value(const Operand& operand) {
  return operand.kind == Kind::reg || operand.kind == Kind::vector || operand.kind == Kind::integer ||
         operand.kind == Kind::f32 || operand.kind == Kind::f64;
}

bool passes_values(const Instruction& instruction) {
  const auto holds_value = [](const Operand& operand) {
    return operand.kind == Kind::list && std::ranges::any_of(operand.elements, is_value);
  };
  return instruction.opcode == "call" && std::ranges::any_of(instruction.operands, holds_value);
}

std::string_view vector_modifier(size_t width) {
  if (width == 2) return "v2";
  return width == 4 ? "v4" : "v8";
}

/// A load or store that stands in for part of `origin`.
Instruction transfer(std::string_view opcode, const RegisterBinding& binding, Type type, const Instruction& origin) {
  Instruction instruction = origin;
  instruction.opcode = opcode;
  instruction.modifiers = {"param"};
  if (binding.registers.kind == Kind::vector) {
    instruction.modifiers.push_back(vector_modifier(binding.registers.elements.size()));
  }
  instruction.modifiers.push_back(name_of(type));
  instruction.operands = {binding.registers, {.kind = Kind::address, .elements = {binding.memory}}};
  if (opcode == "st") std::swap(instruction.operands[0], instruction.operands[1]);
  return instruction;
}

class Rewriter {
 public:
  Rewriter(Body& body, std::span<const RegisterBinding> bindings, const Outline& outline)
      : body_(body), bindings_(bindings), outline_(outline) {}

  void rewrite() {
    std::vector<Instruction> originals = std::exchange(body_.instructions, {});
    Instruction boundary;
    if (!originals.empty()) boundary = {.location = originals[0].location, .ptx_line = originals[0].ptx_line};

    std::vector<uint32_t> new_indices;
    transfer_own("ld", Kind::parameter, boundary);
    for (Instruction& instruction : originals) {
      new_indices.push_back(static_cast<uint32_t>(body_.instructions.size()));
      rewrite(std::move(instruction));
    }
    new_indices.push_back(static_cast<uint32_t>(body_.instructions.size()));
    transfer_own("st", Kind::result, boundary);

    for (Instruction& instruction : body_.instructions) renumber_labels(instruction.operands, new_indices);
  }

 private:
  static void renumber_labels(std::vector<Operand>& operands, const std::vector<uint32_t>& new_indices) {
    for (Operand& operand : operands) {
      if (operand.kind == Kind::label) operand.index = new_indices[operand.index];
      renumber_labels(operand.elements, new_indices);
    }
  }

  void rewrite(Instruction instruction) {
    if (passes_values(instruction)) {
      rewrite_call(std::move(instruction));
      return;
    }
    if (instruction.opcode == "ret") transfer_own("st", Kind::result, instruction);
    body_.instructions.push_back(std::move(instruction));
  }

  void transfer_own(std::string_view opcode, Kind kind, const Instruction& origin) {
    for (const RegisterBinding& binding : bindings_) {
      if (binding.memory.kind != kind) continue;
      body_.instructions.push_back(transfer(opcode, binding, type_of(binding.registers, nullptr), origin));
    }
  }

  /// `call (results), callee, (arguments)`, where either list may be missing.
  void rewrite_call(Instruction call) {
    const Instruction origin{
        .guard = call.guard, .location = call.location, .ptx_line = call.ptx_line, .text = call.text};
    std::vector<Instruction> loads;
    const Operand* callee = nullptr;
    for (Operand& operand : call.operands) {
      if (operand.kind != Kind::list) {
        callee = &operand;
      } else if (callee == nullptr) {
        move_to_memory(operand, {}, "ld", origin, loads);
      } else {
        move_to_memory(operand, parameters_of(*callee), "st", origin, body_.instructions);
      }
    }
    body_.instructions.push_back(std::move(call));
    body_.instructions.insert(body_.instructions.end(), loads.begin(), loads.end());
  }

  std::span<const Variable> parameters_of(const Operand& callee) const {
    const Function* function = callee.kind == Kind::symbol ? outline_.find_function(callee.name) : nullptr;
    if (function == nullptr) return {};
    return function->parameters;
  }

  void move_to_memory(Operand& list, std::span<const Variable> formals, std::string_view opcode,
                      const Instruction& origin, std::vector<Instruction>& transfers) {
    for (size_t i = 0; i < list.elements.size(); ++i) {
      Operand& value = list.elements[i];
      if (!is_value(value)) continue;
      const Type type = type_of(value, i < formals.size() ? &formals[i] : nullptr);
      const auto size = static_cast<uint32_t>(size_of(type) * std::max<size_t>(value.elements.size(), 1));
      const Operand memory{.kind = Kind::variable, .index = static_cast<uint32_t>(body_.variables.size())};
      body_.variables.push_back(
          {.name = "param", .space = Space::param, .type = type, .size = size, .alignment = size});
      transfers.push_back(transfer(opcode, {memory, std::exchange(value, memory)}, type, origin));
    }
  }

  /// A constant takes the type of the `formal` parameter, if that is known.
  Type type_of(const Operand& value, const Variable* formal) const {
    const Operand& scalar = value.kind == Kind::vector ? value.elements.front() : value;
    if (scalar.kind == Kind::reg) return body_.registers[scalar.index].type;
    if (formal != nullptr) return formal->type;
    if (scalar.kind == Kind::f32) return Type::f32;
    return scalar.kind == Kind::f64 ? Type::f64 : Type::b64;
  }

  Body& body_;
  std::span<const RegisterBinding> bindings_;
  const Outline& outline_;
};

}  // namespace

void pass_registers_in_memory(Body& body, std::span<const RegisterBinding> bindings, const Outline& outline) {
  if (bindings.empty() && std::ranges::none_of(body.instructions, passes_values)) return;
  Rewriter(body, bindings, outline).rewrite();
}

}  // namespace warpsan::ptx
