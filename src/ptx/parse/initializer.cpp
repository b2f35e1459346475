#include "ptx/parse/initializer.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "ptx/parse/constant.h"

namespace warpsan::ptx {
namespace {

uint64_t bits_as(Type type, Constant value) {
  const bool needs_f32 = type == Type::f32 || (size_of(type) == 4 && !value.is_integer());
  if (needs_f32 && value.kind != Constant::Kind::f32) {
    return std::bit_cast<uint32_t>(static_cast<float>(value.as_double()));
  }
  return type == Type::f64 ? std::bit_cast<uint64_t>(value.as_double()) : value.bits;
}

class InitializerParser {
 public:
  InitializerParser(Lexer& lexer, Variable& variable) : lexer_(lexer), variable_(variable) {}

  /// Returns the bytes that the values given take up.
  uint64_t parse(std::span<const uint64_t> sizes, uint64_t offset) {
    if (sizes.size() == 1) {
      parse_scalar(offset);
      return sizes[0];
    }
    lexer_.expect("{");
    uint64_t used = 0;
    while (!lexer_.at("}")) {
      if (sizes[0] != 0 && used == sizes[0]) lexer_.fail(fmt::format("too many values for `{}`", variable_.name));
      parse(sizes.subspan(1), offset + used);
      used += sizes[1];
      if (!lexer_.accept(",")) break;
    }
    lexer_.expect("}");
    return used;
  }

 private:
  bool at_address() const { return lexer_.at(Token::Kind::word) && !lexer_.at("WARP_SZ"); }

  void parse_scalar(uint64_t offset) {
    if (at_address()) {
      const auto bytes = static_cast<uint8_t>(std::min(size_of(variable_.type), 8U));
      parse_address({.offset = offset, .bytes = bytes});
      return;
    }
    const Constant value = parse_constant(lexer_);
    if (lexer_.accept("(")) {
      parse_masked(value.bits, offset);
      lexer_.expect(")");
    } else {
      store(offset, bits_as(variable_.type, value));
    }
  }

  /// `0xFF00(x)` is byte 1 of `x`.
  void parse_masked(uint64_t mask, uint64_t offset) {
    const int shift = std::countr_zero(mask);
    if (mask == 0 || shift % 8 != 0 || mask >> shift != 0xFF) lexer_.fail("a mask must select one whole byte");
    if (at_address()) {
      parse_address({.offset = offset, .first_byte = static_cast<uint8_t>(shift / 8), .bytes = 1});
    } else {
      store(offset, (static_cast<uint64_t>(parse_integer(lexer_)) & mask) >> shift);
    }
  }

  void parse_address(Relocation relocation) {
    relocation.symbol = lexer_.take().text;
    if (relocation.symbol == "generic" && lexer_.accept("(")) {
      relocation.symbol = lexer_.expect(Token::Kind::word, "a name");
      lexer_.expect(")");
    }
    relocation.addend = parse_offset(lexer_);
    variable_.relocations.push_back(relocation);
    store(relocation.offset, 0);
  }

  void store(uint64_t offset, uint64_t bits) {
    // Short rows are padded with zeros, so a few characters could otherwise ask for any amount of memory.
    if (!lexer_.may_expand(offset - variable_.initial.size())) {
      lexer_.fail(fmt::format("the initial values of `{}` are spread too far apart", variable_.name));
    }
    const size_t size = size_of(variable_.type);
    variable_.initial.resize(offset + size);
    std::memcpy(&variable_.initial[offset], &bits, std::min(size, sizeof bits));
  }

  Lexer& lexer_;
  Variable& variable_;
};

}  // namespace

void parse_initializer(Lexer& lexer, std::span<const uint64_t> sizes, Variable& variable) {
  if (variable.type == Type::texref || variable.type == Type::samplerref || variable.type == Type::surfref) {
    lexer.skip_block();  // These are opaque: their fields are not bytes in memory.
    return;
  }
  const uint64_t used = InitializerParser(lexer, variable).parse(sizes, 0);
  variable.size = std::max(variable.size, used);
}

}  // namespace warpsan::ptx
