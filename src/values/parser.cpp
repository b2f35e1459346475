#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <span>

#include "values/expression.h"
#include "values/names.h"
#include "values/number.h"
#include "values/syntax.h"
#include "values/tokens.h"

namespace warpsan::values {
namespace {

using Kind = Node::Kind;
using enum Operator;

struct OperatorRow {
  std::string_view spelling;
  Operator op;
  unsigned precedence;  ///< 0 for one that is only a prefix.
};

/// gdb puts `@` between the shifts and the sums.
constexpr std::array<OperatorRow, 21> kOperators{{
    {"||", logical_or, 1}, {"&&", logical_and, 2}, {"|", bit_or, 3},       {"^", bit_xor, 4},    {"&", bit_and, 5},
    {"==", equal, 6},      {"!=", unequal, 6},     {"<", less, 7},         {"<=", at_most, 7},   {">", greater, 7},
    {">=", at_least, 7},   {"<<", shift_left, 8},  {">>", shift_right, 8}, {"@", repeat, 9},     {"+", plus, 10},
    {"-", minus, 10},      {"*", times, 11},       {"/", divide, 11},      {"%", remainder, 11}, {"~", complement, 0},
    {"!", logical_not, 0},
}};

OperatorRow operator_spelled(std::string_view spelling) {
  const auto* row = std::ranges::find(kOperators, spelling, &OperatorRow::spelling);
  return row == kOperators.end() ? OperatorRow{"", none, 0} : *row;
}

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) != 0;
}

bool is_qualifier(std::string_view word) { return is_among(word, {"const", "volatile", "__restrict__", "__restrict"}); }

bool is_type_keyword(std::string_view word) {
  return is_among(
      word, {"void", "bool", "char", "short", "int", "long", "signed", "unsigned", "float", "double", "__int128"});
}

/// "long unsigned int" is "unsigned long".
std::string usual_name(std::vector<std::string_view> words) {
  const bool is_unsigned = std::erase(words, "unsigned") != 0, is_signed = std::erase(words, "signed") != 0;
  if (words.size() > 1 && std::ranges::count(words, "int") == 1) std::erase(words, "int");
  const std::string name = words.empty() ? "int" : fmt::format("{}", fmt::join(words, " "));
  if (is_unsigned) return "unsigned " + name;
  return is_signed && name == "char" ? "signed char" : name;
}

[[noreturn]] void refuse_nesting() {
  throw Error(fmt::format("The expression is nested more than {} deep.", Expression::kMaxNesting));
}

template <typename... Nodes>
Node with(Node node, Nodes... operands) {
  ((node.height = std::max(node.height, operands.height + 1), node.operands.push_back(std::move(operands))), ...);
  if (node.height > Expression::kMaxNesting) refuse_nesting();
  return node;
}

class Parser {
 public:
  Parser(std::string_view text, const TypeTest& is_type) : tokens_(tokenize(text)), is_type_(is_type) {}

  Syntax parse() && {
    if (at(Token::Kind::end)) throw Error("The expression is empty.");
    Syntax syntax;
    if (const auto type = try_type(); type && type->is_certain && at(Token::Kind::end)) {
      syntax.root = {.kind = Kind::type, .type = type->name};
      return syntax;
    }
    next_ = 0;
    syntax.root = assignment();
    if (!at(Token::Kind::end)) fail_expected("an operator");
    syntax.doubtful_names = std::move(doubtful_names_);
    return syntax;
  }

 private:
  struct PossibleType {
    TypeName name;
    bool is_certain = false;  ///< Otherwise it could also be an expression.
  };

  class Nesting {
   public:
    explicit Nesting(unsigned& depth) : depth_(depth) {
      // A level of brackets is counted twice.
      if (++depth_ > 2 * Expression::kMaxNesting) refuse_nesting();
    }
    ~Nesting() { --depth_; }

   private:
    unsigned& depth_;
  };

  const Token& peek(size_t ahead = 0) const { return tokens_[std::min(next_ + ahead, tokens_.size() - 1)]; }
  bool at(Token::Kind kind) const { return peek().kind == kind; }
  bool at(std::string_view text) const { return peek().text == text; }
  std::string_view take() { return at(Token::Kind::end) ? "" : tokens_[next_++].text; }
  bool accept(std::string_view text) { return at(text) && !take().empty(); }

  [[noreturn]] void fail_expected(std::string_view what) const {
    if (at(Token::Kind::end)) throw Error(fmt::format("Expected {} at the end of the expression.", what));
    throw Error(fmt::format("Expected {} before `{}`.", what, peek().text));
  }
  void expect(std::string_view text) {
    if (!accept(text)) fail_expected(fmt::format("`{}`", text));
  }
  std::string_view expect_word() {
    if (!at(Token::Kind::word)) fail_expected("a name");
    return take();
  }

  std::string qualified_name() {
    std::string name = accept("::") ? "::" : "";
    name += expect_word();
    while (accept("::")) name.append("::").append(expect_word());
    return name;
  }

  // Types.

  /// They are only ever compared, without spaces, with those of a known type.
  bool append_template_arguments(std::string& name) {
    for (int depth = 0; depth > 0 || at("<");) {
      if (at(Token::Kind::end) || at("(") || at(")")) return false;
      const std::string_view text = take();
      if (text == "<") ++depth;
      if (text == ">" || text == ">>") depth -= static_cast<int>(text.size());
      name += text;
      if (depth < 0) return false;
    }
    return true;
  }

  bool skip_qualifiers() {
    const size_t start = next_;
    while (is_qualifier(peek().text)) take();
    return next_ != start;
  }

  bool try_base_type(PossibleType& type) {
    std::vector<std::string_view> words;
    type.is_certain |= skip_qualifiers();
    for (; is_type_keyword(peek().text); skip_qualifiers()) words.push_back(take());
    const bool has_tag = words.empty() && is_among(peek().text, {"struct", "class", "union", "enum"});
    if (has_tag) take();
    type.is_certain |= has_tag || !words.empty();
    if (!words.empty()) {
      type.name.base = usual_name(words);
      return true;
    }
    if (!at(Token::Kind::word) || at("sizeof")) return false;
    type.name.base = qualified_name();
    type.is_certain |= at("<");
    return append_template_arguments(type.name.base);
  }

  /// The likes of `*`, `[4][8]` and `(*)[8]`.
  bool try_derivations(PossibleType& type) {
    auto& derivations = type.name.derivations;
    for (skip_qualifiers(); accept("*"); skip_qualifiers()) derivations.emplace_back();
    const bool points_to_array = at("(") && peek(1).text == "*" && peek(2).text == ")";
    if (points_to_array) next_ += 3;
    type.is_certain |= points_to_array || !derivations.empty();
    const auto innermost = std::ssize(derivations);
    for (; at("["); next_ += 3) {
      if (peek(1).kind != Token::Kind::literal || peek(2).text != "]") return false;
      const Value length = literal_value(peek(1).text);
      if (!is_integral(*length.type)) return false;
      derivations.emplace(derivations.begin() + innermost, bits_in(length.bytes.data));
    }
    if (points_to_array) derivations.emplace_back();
    if (derivations.size() > Expression::kMaxNesting) refuse_nesting();
    return true;
  }

  /// If it fails, the caller goes back.
  std::optional<PossibleType> try_type() {
    PossibleType type;
    if (accept("@")) {
      using enum ptx::Space;
      const std::map<std::string_view, ptx::Space> spaces{
          {"generic", generic}, {"global", global}, {"shared", shared}, {"local", local}, {"constant", constant}};
      if (!spaces.contains(peek().text)) fail_expected("`global`, `shared`, `local`, `constant` or `generic`");
      type = {{.space = spaces.at(take())}, true};
    }
    return try_base_type(type) && try_derivations(type) ? std::optional(type) : std::nullopt;
  }

  bool names_a_type(const PossibleType& type) {
    doubtful_names_.push_back(type.name.base);
    return is_type_(type.name.base);
  }

  /// Takes `(type)` only if `is_meant` agrees, which is asked after the closing bracket.
  std::optional<TypeName> try_bracketed_type(const auto& is_meant) {
    const size_t start = next_;
    if (accept("(")) {
      const auto type = try_type();
      if (type && accept(")") && (type->is_certain || is_meant(*type))) return type->name;
    }
    next_ = start;
    return std::nullopt;
  }

  std::optional<TypeName> try_cast() {
    return try_bracketed_type([&](const PossibleType& type) {
      if (is_among(peek().text, {"+", "-", "*", "&", "%"})) return names_a_type(type);
      return is_among(peek().text, {"(", "~", "!"}) || (!at(Token::Kind::punctuation) && !at(Token::Kind::end));
    });
  }

  // Expressions.

  Node assignment() {
    const Nesting nesting(depth_);
    Node left = binary(1);
    if (accept("?")) {
      Node chosen = assignment();
      expect(":");
      return with({Kind::choice}, std::move(left), std::move(chosen), assignment());
    }
    const std::string_view text = peek().text;
    if (!at(Token::Kind::punctuation) || !text.ends_with('=')) return left;
    take();
    return with({Kind::assignment, operator_spelled(text.substr(0, text.size() - 1)).op}, std::move(left),
                assignment());
  }

  Node binary(unsigned lowest) {
    Node left = unary();
    for (OperatorRow row; (row = operator_spelled(peek().text)).precedence >= lowest;) {
      take();
      left = with({Kind::binary, row.op}, std::move(left), binary(row.precedence + 1));
    }
    return left;
  }

  Node unary() {
    const Nesting nesting(depth_);
    if (is_among(peek().text, {"+", "-", "~", "!"})) {
      const Operator op = operator_spelled(take()).op;
      return with({Kind::unary, op}, unary());
    }
    if (accept("*")) return with({Kind::dereference}, unary());
    if (accept("&")) return with({Kind::address}, unary());
    if (accept("sizeof")) {
      const auto type = try_bracketed_type([&](const PossibleType& possible) { return names_a_type(possible); });
      return with({Kind::size}, type ? Node{.kind = Kind::type, .type = *type} : unary());
    }
    if (const auto type = try_cast()) return with({.kind = Kind::cast, .type = *type}, unary());
    return postfix(primary());
  }

  Node postfix(Node node) {
    while (true) {
      if (accept("[")) {
        node = with({Kind::index}, std::move(node), assignment());
        expect("]");
      } else if (accept(".") || accept("->")) {
        node = member(std::move(node), std::string(expect_word()));
      } else if (at("++") || at("--")) {
        throw Error(fmt::format("`{}` is not supported: write `{}= 1`.", peek().text, peek().text[0]));
      } else if (at("(")) {
        node = call(std::move(node));
      } else {
        return node;
      }
    }
  }

  static Node member(Node whole, const std::string& name) {
    const std::string_view special = whole.kind == Kind::name ? special_register_for(whole.name) : "";
    if (special.empty() || !is_among(name, {"x", "y", "z"}))
      return with({.kind = Kind::member, .name = name}, std::move(whole));
    return {.kind = Kind::special, .name = fmt::format("{}.{}", special, name)};
  }

  Node call(Node function) {
    if (function.kind != Kind::name) throw Error("The program's functions cannot be called from the debugger.");
    function.kind = Kind::call;
    expect("(");
    while (!accept(")")) {
      if (!function.operands.empty() && !accept(",")) fail_expected("`,` or `)`");
      function = with(std::move(function), assignment());
    }
    return function;
  }

  Node bracketed() {
    expect("(");
    Node inner = assignment();
    expect(")");
    return inner;
  }

  Node named_cast() {
    expect("<");
    const auto type = try_type();
    if (!type) fail_expected("a type");
    expect(">");
    return with({.kind = Kind::cast, .type = type->name}, bracketed());
  }

  Node primary() {
    if (at(Token::Kind::literal)) return {.literal = literal_value(take())};
    if (at(Token::Kind::dollar)) return {.kind = Kind::dollar, .name = std::string(take().substr(1))};
    if (accept("%")) return {.kind = Kind::dollar, .name = std::string(expect_word())};
    if (at("(")) return bracketed();
    if (at("true") || at("false")) return {.literal = value_of(truth(take() == "true", false))};
    if (accept("nullptr") || accept("NULL")) return {.literal = value_of({pointer_to(built_in_type("void"))})};
    if (accept("static_cast") || accept("reinterpret_cast") || accept("const_cast")) return named_cast();
    if (is_type_keyword(peek().text)) {
      const TypeName type{usual_name({take()})};
      return with({.kind = Kind::cast, .type = type}, bracketed());
    }
    if (!at(Token::Kind::word) && !at("::")) fail_expected("a value");
    return {.kind = Kind::name, .name = qualified_name()};
  }

  const std::vector<Token> tokens_;
  const TypeTest& is_type_;
  size_t next_ = 0;
  unsigned depth_ = 0;
  std::vector<std::string> doubtful_names_;
};

}  // namespace

std::string_view spelling_of(Operator op) { return std::ranges::find(kOperators, op, &OperatorRow::op)->spelling; }

Syntax parse(std::string_view text, const TypeTest& is_type) {
  if (text.size() > Expression::kMaxLength)
    throw Error(fmt::format("The expression is longer than {} characters.", Expression::kMaxLength));
  Syntax syntax = Parser(text, is_type).parse();
  syntax.text = text;
  return syntax;
}

}  // namespace warpsan::values
