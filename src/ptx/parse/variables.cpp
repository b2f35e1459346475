#include "ptx/parse/variables.h"

#include <fmt/core.h>

#include <bit>

#include "ptx/parse/constant.h"
#include "ptx/parse/initializer.h"

namespace warpsan::ptx {
namespace {

uint32_t parse_alignment(Lexer& lexer) {
  constexpr uint32_t kLargestAlignment = 4 << 20;
  const uint32_t alignment = parse_count(lexer);
  if (!std::has_single_bit(alignment)) lexer.fail(fmt::format("the alignment {} is not a power of two", alignment));
  if (alignment > kLargestAlignment) lexer.fail(fmt::format("the alignment {} is over the limit of 4 MiB", alignment));
  return alignment;
}

/// What follows `.ptr` describes the memory pointed to, not the parameter.
void skip_pointee(Lexer& lexer) {
  if (lexer.at(Token::Kind::dotted) && space_named(lexer.peek().text.substr(1))) lexer.take();
  if (lexer.accept(".align")) parse_alignment(lexer);
}

/// Empty brackets give 0.
std::vector<uint64_t> parse_dimensions(Lexer& lexer) {
  std::vector<uint64_t> dimensions;
  while (lexer.accept("[")) {
    nested(lexer, static_cast<unsigned>(dimensions.size()));
    const int64_t length = lexer.at("]") ? 0 : parse_integer(lexer);
    if (length < 0) lexer.fail("an array cannot have a negative length");
    dimensions.push_back(static_cast<uint64_t>(length));
    lexer.expect("]");
  }
  return dimensions;
}

/// The size of the whole variable, of one of its rows, and so on down to one scalar.
std::vector<uint64_t> level_sizes(const Lexer& lexer, const std::vector<uint64_t>& dimensions, Type type) {
  // Beyond any address space, yet small enough that sums of sizes do not wrap.
  constexpr uint64_t kLargestVariable = uint64_t{1} << 48;
  std::vector<uint64_t> sizes(dimensions.size() + 1, size_of(type));
  for (size_t level = dimensions.size(); level-- > 0;) {
    if (sizes[level + 1] == 0) lexer.fail("only the first length of an array may be left out");
    if (dimensions[level] > kLargestVariable / sizes[level + 1]) lexer.fail("this array is too large");
    sizes[level] = dimensions[level] * sizes[level + 1];
  }
  return sizes;
}

}  // namespace

Linkage parse_linkage(Lexer& lexer) {
  if (lexer.accept(".visible")) return Linkage::visible;
  if (lexer.accept(".extern")) return Linkage::external;
  if (lexer.accept(".weak") || lexer.accept(".common")) return Linkage::weak;
  return Linkage::internal;
}

bool at_specifiers(const Lexer& lexer) {
  if (!lexer.at(Token::Kind::dotted)) return false;
  return lexer.at(".reg") || lexer.at(".align") || space_named(lexer.peek().text.substr(1));
}

bool parse_attributes(Lexer& lexer) {
  bool managed = false;
  lexer.expect("(");
  do {
    managed |= lexer.expect(Token::Kind::dotted, "an attribute") == ".managed";
    if (!lexer.accept("(")) continue;
    do {
      parse_integer(lexer);
    } while (lexer.accept(","));
    lexer.expect(")");
  } while (lexer.accept(","));
  lexer.expect(")");
  return managed;
}

Specifiers parse_specifiers(Lexer& lexer) {
  Specifiers specifiers;
  bool is_register = false;
  bool has_type = false;
  while (lexer.at(Token::Kind::dotted)) {
    const std::string_view word = lexer.take().text.substr(1);
    if (word == "reg") {
      is_register = true;
    } else if (const auto space = space_named(word)) {
      specifiers.space = space;
    } else if (const auto type = type_named(word)) {
      specifiers.type = *type;
      has_type = true;
    } else if (word == "align") {
      specifiers.alignment = parse_alignment(lexer);
    } else if (word == "v2" || word == "v4" || word == "v8") {
      specifiers.vector_width = static_cast<uint32_t>(word[1] - '0');
    } else if (word == "ptr") {
      skip_pointee(lexer);
    } else if (word == "attribute") {
      specifiers.managed |= parse_attributes(lexer);
    } else {
      lexer.fail(fmt::format("`.{}` has no meaning in a declaration", word));
    }
  }
  if (is_register == specifiers.space.has_value()) lexer.fail("a declaration needs exactly one state space");
  if (!has_type) lexer.fail_expected("a type");
  return specifiers;
}

Variable parse_declarator(Lexer& lexer, const Specifiers& specifiers) {
  Variable variable;
  variable.name = lexer.expect(Token::Kind::word, "a name");
  variable.space = specifiers.space.value_or(Space::param);
  variable.type = specifiers.type;
  variable.managed = specifiers.managed;
  const uint32_t natural_alignment = size_of(specifiers.type) * specifiers.vector_width;
  variable.alignment = specifiers.alignment != 0 ? specifiers.alignment : natural_alignment;

  std::vector<uint64_t> dimensions = parse_dimensions(lexer);
  if (specifiers.vector_width > 1) dimensions.push_back(specifiers.vector_width);
  const std::vector<uint64_t> sizes = level_sizes(lexer, dimensions, specifiers.type);
  variable.size = sizes.front();
  if (lexer.accept("=")) parse_initializer(lexer, sizes, variable);
  return variable;
}

std::vector<Variable> parse_declarators(Lexer& lexer, const Specifiers& specifiers, Linkage linkage) {
  std::vector<Variable> variables;
  do {
    variables.push_back(parse_declarator(lexer, specifiers));
    variables.back().linkage = linkage;
  } while (lexer.accept(","));
  lexer.expect(";");
  return variables;
}

}  // namespace warpsan::ptx
