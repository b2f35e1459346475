// Just enough C++ syntax to quote and underline a program's source. It reads code without its comments,
// and finds nothing rather than guess.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warpsan::report::syntax {

inline constexpr size_t kNowhere = std::string_view::npos;

/// Replaces each comment with spaces, so that lines and columns stay as they are.
std::string blank_comments(std::string text);

bool is_word_character(char c);
bool is_identifier(std::string_view text);

/// The next place where `word` stands as a whole identifier.
size_t find_word(std::string_view code, std::string_view word, size_t from = 0);
inline bool has_word(std::string_view code, std::string_view word) { return find_word(code, word) != kNowhere; }
/// The identifier that `code` ends with; may be empty.
std::string_view last_word(std::string_view code);
/// "ns::sum" for "ns::sum<float>".
std::string without_template_arguments(std::string_view function);
/// "sum" for "ns::sum<float>".
std::string unqualified(std::string_view function);

/// The position after the bracket that closes the one at `open`, which is one of ( [ { <.
size_t after_brackets(std::string_view code, size_t open);
/// Splits at the commas outside brackets.
std::vector<std::string> split_list(std::string_view list);
/// "&p" for "(void**)&p" and for "reinterpret_cast<void**>(&p)".
std::string_view without_casts(std::string_view expression);

/// The size of a built-in arithmetic or CUDA vector type, such as "unsigned char" or "float4".
std::optional<uint32_t> size_of_type(std::string_view type);

/// `array[index]...`, with any members and further subscripts, as positions in a line.
struct Subscript {
  size_t begin = 0, end = 0;
  std::string array, index;
  bool loaded = true, stored = false;
};
std::vector<Subscript> subscripts(std::string_view code);

}  // namespace warpsan::report::syntax
