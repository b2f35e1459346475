#include "ptx/parse/operands.h"

#include <fmt/core.h>

#include <utility>

#include "ptx/parse/constant.h"

namespace warpsan::ptx {
namespace {

using Kind = Operand::Kind;

bool at_name(const Lexer& lexer) { return lexer.at(Token::Kind::word) && !lexer.at("WARP_SZ"); }

bool at_negated_name(const Lexer& lexer) {
  if (!lexer.at("!") && !lexer.at("-")) return false;
  Lexer ahead = lexer;
  ahead.take();
  return at_name(ahead);
}

bool is_in_memory(const Operand& operand) {
  return operand.kind == Kind::variable || operand.kind == Kind::parameter || operand.kind == Kind::result ||
         operand.kind == Kind::symbol;
}

class OperandParser {
 public:
  OperandParser(Lexer& lexer, Scopes& scopes) : lexer_(lexer), scopes_(scopes) {}

  Operand parse_top() {
    Operand first = lexer_.accept("[") ? parse_address() : parse_value();
    if (!lexer_.accept("|")) return first;
    return {.kind = Kind::pair, .elements = {std::move(first), parse_scalar()}};
  }

  /// Reads scalars up to `close`, the opening bracket having been taken.
  Operand parse_group(Kind kind, std::string_view close) {
    Operand group{.kind = kind};
    if (kind == Kind::list && lexer_.accept(close)) return group;
    do {
      group.elements.push_back(parse_scalar());
    } while (lexer_.accept(","));
    lexer_.expect(close);
    return group;
  }

 private:
  Operand parse_address() {
    Operand address{.kind = Kind::address};
    address.elements.push_back(at_name(lexer_) ? parse_name() : parse_number());
    address.value = parse_offset(lexer_);
    while (lexer_.accept(",")) address.elements.push_back(parse_value());
    lexer_.expect("]");
    return address;
  }

  Operand parse_value() { return lexer_.accept("{") ? parse_group(Kind::vector, "}") : parse_scalar(); }

  Operand parse_scalar() {
    const bool negated = at_negated_name(lexer_);
    if (negated) lexer_.take();
    if (!at_name(lexer_)) return parse_number();
    Operand operand = parse_name();
    operand.negated = negated;
    if (is_in_memory(operand)) operand.value = parse_offset(lexer_);
    return operand;
  }

  Operand parse_number() {
    const Constant constant = parse_constant(lexer_);
    Operand operand{.kind = Kind::integer, .value = static_cast<int64_t>(constant.bits)};
    if (constant.kind == Constant::Kind::f32) operand.kind = Kind::f32;
    if (constant.kind == Constant::Kind::f64) operand.kind = Kind::f64;
    return operand;
  }

  Operand parse_name() {
    const std::string_view name = lexer_.take().text;
    if (name == "_") return {.kind = Kind::sink};
    std::optional<Operand> found = scopes_.find(name);
    const bool has_suffix = lexer_.at(Token::Kind::dotted) && lexer_.position().at == name.data() + name.size();
    if (!has_suffix) {
      return found ? std::move(*found) : Operand{.kind = Kind::symbol, .index = scopes_.current(), .name = name};
    }
    const std::string_view suffix = lexer_.take().text;
    if (found) return select(std::move(*found), suffix.substr(1));
    if (!name.starts_with('%')) lexer_.fail(fmt::format("`{}` is not declared", name));
    return {.kind = Kind::special, .name = {name.data(), name.size() + suffix.size()}};
  }

  /// `v.x` or `r.b0`.
  Operand select(Operand whole, std::string_view selector) const {
    if (whole.kind == Kind::reg) {
      whole.name = selector;
      return whole;
    }
    constexpr std::string_view kElementNames = "xyzwrgba";
    const size_t letter = selector.size() == 1 ? kElementNames.find(selector) : std::string_view::npos;
    if (letter == std::string_view::npos || letter % 4 >= whole.elements.size()) {
      lexer_.fail(fmt::format("there is no element `.{}` here", selector));
    }
    return whole.elements[letter % 4];
  }

  Lexer& lexer_;
  Scopes& scopes_;
};

struct SymbolResolver {
  void resolve(Operand& operand) const {
    for (Operand& element : operand.elements) resolve(element);
    if (operand.kind != Kind::symbol) return;
    const uint32_t scope = std::exchange(operand.index, 0);
    if (const Scopes::Label* label = scopes.find_label(operand.name, scope)) {
      bind(operand, *label);
    } else if (outline.find_variable(operand.name) == nullptr && outline.find_function(operand.name) == nullptr) {
      if (!operand.name.starts_with('%')) throw ParseError(line, fmt::format("`{}` is not declared", operand.name));
      operand.kind = Kind::special;
    }
  }

  void bind(Operand& operand, const Scopes::Label& label) const {
    if (label.kind == Scopes::Label::Kind::code) {
      operand.kind = Kind::label;
      operand.index = label.instruction;
    } else if (label.kind == Scopes::Label::Kind::branch_targets) {
      operand.kind = Kind::list;
      for (const std::string_view target : label.targets) operand.elements.push_back(code_label(target, label.scope));
    }
  }

  Operand code_label(std::string_view name, uint32_t scope) const {
    const Scopes::Label* label = scopes.find_label(name, scope);
    if (label == nullptr || label->kind != Scopes::Label::Kind::code) {
      throw ParseError(line, fmt::format("the branch target `{}` is not a label", name));
    }
    return {.kind = Kind::label, .index = label->instruction, .name = name};
  }

  const Scopes& scopes;
  const Outline& outline;
  uint32_t line;
};

}  // namespace

Operand parse_operand(Lexer& lexer, Scopes& scopes) { return OperandParser(lexer, scopes).parse_top(); }

Operand parse_call_operand(Lexer& lexer, Scopes& scopes) {
  OperandParser parser(lexer, scopes);
  return lexer.accept("(") ? parser.parse_group(Kind::list, ")") : parser.parse_top();
}

void resolve_symbols(Instruction& instruction, const Scopes& scopes, const Outline& outline) {
  const SymbolResolver resolver{scopes, outline, instruction.ptx_line};
  for (Operand& operand : instruction.operands) resolver.resolve(operand);
}

}  // namespace warpsan::ptx
