#include "ptx/parse/body.h"

#include <fmt/core.h>

#include <utility>

#include "ptx/parse/constant.h"
#include "ptx/parse/operands.h"
#include "ptx/parse/register_passing.h"
#include "ptx/parse/scopes.h"
#include "ptx/parse/used_bytes.h"
#include "ptx/parse/variables.h"

namespace warpsan::ptx {
namespace {

/// Most instructions have no more modifiers, or operands, than this.
constexpr size_t kUsualCount = 3;

class BodyParser {
 public:
  BodyParser(Position start, const Outline& outline, StringFinder find_string)
      : outline_(outline),
        lexer_(start),
        scopes_(body_.registers),
        locations_(body_.locations, std::move(find_string)) {}

  Body parse(const Function& function, const Definition& definition, std::span<const InlinedCall> inlined_calls) && {
    declare_parameters(function.parameters, Operand::Kind::parameter);
    declare_parameters(function.results, Operand::Kind::result);
    std::vector<RegisterBinding> bindings;
    bindings.reserve(definition.register_parameters.size());
    for (const RegisterParameter& parameter : definition.register_parameters) {
      bindings.push_back(bind_register(function, parameter));
    }
    parse_block(0);
    for (Instruction& instruction : body_.instructions) {
      resolve_symbols(instruction, scopes_, outline_);
      limit_expansion(instruction, bindings.size());
    }
    if (outline_.has_dwarf()) body_.labels = scopes_.code_labels();
    if (!inlined_calls.empty()) locations_.add_calls(inlined_calls, body_.labels, body_.instructions);
    pass_registers_in_memory(body_, bindings, outline_);
    return std::move(body_);
  }

 private:
  /// One name may stand for a long list of labels, and each `ret` stores the results that are registers.
  void limit_expansion(const Instruction& instruction, size_t register_parameters) {
    uint64_t bytes = instruction.opcode == "ret" ? register_parameters * sizeof(Instruction) : 0;
    for (const Operand& operand : instruction.operands) {
      if (operand.kind == Operand::Kind::list && instruction.opcode != "call")
        bytes += operand.elements.size() * sizeof(Operand);
    }
    if (!lexer_.may_expand(bytes))
      throw ParseError(instruction.ptx_line, "written out, this function would grow by more than the limit of 64 MiB");
  }

  void declare_parameters(const std::vector<Variable>& parameters, Operand::Kind kind) {
    for (uint32_t i = 0; i < parameters.size(); ++i) scopes_.declare_memory(parameters[i].name, kind, i);
  }

  RegisterBinding bind_register(const Function& function, const RegisterParameter& parameter) {
    const Variable& variable = (parameter.is_result ? function.results : function.parameters)[parameter.index];
    scopes_.declare_register(variable.name, {variable.type, parameter.vector_width});
    const auto kind = parameter.is_result ? Operand::Kind::result : Operand::Kind::parameter;
    return {{.kind = kind, .index = parameter.index}, scopes_.find(variable.name).value_or(Operand{})};
  }

  void parse_block(unsigned depth) {
    lexer_.expect("{");
    scopes_.open();
    while (!lexer_.accept("}")) {
      if (lexer_.at("{")) {
        parse_block(nested(lexer_, depth));
      } else if (lexer_.at(Token::Kind::dotted)) {
        parse_directive();
      } else if (!lexer_.accept(";")) {
        parse_label_or_instruction();
      }
    }
    scopes_.close();
  }

  void parse_directive() {
    if (lexer_.accept(".loc")) {
      location_ = locations_.parse(lexer_);
    } else if (lexer_.accept(".pragma")) {
      used_bytes_ = used_bytes_mask(lexer_.peek().text);
      lexer_.skip_statement();
    } else {
      parse_declaration();
    }
  }

  void parse_declaration() {
    const Linkage linkage = parse_linkage(lexer_);
    if (!at_specifiers(lexer_)) lexer_.fail_expected("a statement");
    const Specifiers specifiers = parse_specifiers(lexer_);
    if (!specifiers.space) {
      parse_register_names({specifiers.type, specifiers.vector_width});
      return;
    }
    for (Variable& variable : parse_declarators(lexer_, specifiers, linkage)) {
      scopes_.declare_memory(variable.name, Operand::Kind::variable, static_cast<uint32_t>(body_.variables.size()));
      body_.variables.push_back(std::move(variable));
    }
  }

  void parse_register_names(RegisterShape shape) {
    do {
      const std::string_view name = lexer_.expect(Token::Kind::word, "a register name");
      if (lexer_.accept("<")) {
        scopes_.declare_register_range(name, parse_count(lexer_), shape);
        lexer_.expect(">");
      } else {
        scopes_.declare_register(name, shape);
      }
    } while (lexer_.accept(","));
    lexer_.expect(";");
  }

  void parse_label_or_instruction() {
    const Position start = lexer_.position();
    std::optional<Operand> guard = parse_guard();
    const std::string_view word = lexer_.expect(Token::Kind::word, "an instruction");
    if (!guard && lexer_.accept(":")) {
      if (scopes_.declare_label(word, parse_label_meaning())) return;
      throw ParseError(start.line, fmt::format("the label `{}` is defined twice", word));
    }
    Instruction instruction{.opcode = word, .guard = std::move(guard), .location = location_, .ptx_line = start.line};
    instruction.modifiers.reserve(kUsualCount);
    parse_modifiers(instruction);
    if (!lexer_.at(";")) parse_operands(instruction);
    instruction.text = {start.at, lexer_.expect(";").text.data() + 1};
    if (const std::optional<uint64_t> mask = std::exchange(used_bytes_, std::nullopt)) {
      append_used_part(std::move(instruction), *mask, body_.instructions);
    } else {
      body_.instructions.push_back(std::move(instruction));
    }
  }

  std::optional<Operand> parse_guard() {
    if (!lexer_.accept("@")) return std::nullopt;
    const bool negated = lexer_.accept("!");
    std::optional<Operand> guard = scopes_.find(lexer_.peek().text);
    if (!guard || guard->kind != Operand::Kind::reg) lexer_.fail_expected("a declared predicate");
    lexer_.take();
    guard->negated = negated;
    return guard;
  }

  Scopes::Label parse_label_meaning() {
    if (lexer_.accept(".callprototype") || lexer_.accept(".calltargets")) {
      lexer_.skip_statement();
      return {.kind = Scopes::Label::Kind::call_signature};
    }
    if (!lexer_.accept(".branchtargets")) return {.instruction = static_cast<uint32_t>(body_.instructions.size())};
    Scopes::Label label{.kind = Scopes::Label::Kind::branch_targets};
    do {
      label.targets.push_back(lexer_.expect(Token::Kind::word, "a label"));
    } while (lexer_.accept(","));
    lexer_.expect(";");
    return label;
  }

  void parse_modifiers(Instruction& instruction) {
    while (lexer_.at(Token::Kind::dotted)) instruction.modifiers.push_back(lexer_.take().text.substr(1));
  }

  void parse_operands(Instruction& instruction) {
    const auto parse_one = instruction.opcode == "call" ? parse_call_operand : parse_operand;
    instruction.operands.reserve(kUsualCount);
    do {
      instruction.operands.push_back(parse_one(lexer_, scopes_));
      if (lexer_.at(".unified")) parse_modifiers(instruction);  // The one modifier that follows an operand.
    } while (lexer_.accept(","));
  }

  const Outline& outline_;
  Lexer lexer_;
  Body body_;
  Scopes scopes_;
  LocationReader locations_;
  std::optional<uint32_t> location_;
  std::optional<uint64_t> used_bytes_;  ///< For the next instruction.
};

}  // namespace

Body parse_body(const Function& function, const Definition& definition, const Outline& outline,
                StringFinder find_string, std::span<const InlinedCall> inlined_calls) {
  return BodyParser(definition.body, outline, std::move(find_string)).parse(function, definition, inlined_calls);
}

}  // namespace warpsan::ptx
