#pragma once

#include <string_view>
#include <vector>

#include "values/value.h"

namespace warpsan::values {

struct Token {
  enum class Kind : uint8_t { end, word, dollar, literal, punctuation };

  Kind kind = Kind::end;
  std::string_view text;
};

bool is_word_character(char letter);
/// The last is an `end`. Throws an Error for a character that C has no use for.
std::vector<Token> tokenize(std::string_view text);
/// Of a number or a character. Throws an Error if it is malformed.
Value literal_value(std::string_view text);

}  // namespace warpsan::values
