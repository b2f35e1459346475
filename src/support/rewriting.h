// Changing a text throughout.
#pragma once

#include <cctype>
#include <string>
#include <string_view>

namespace warpsan {

/// `part` must not be empty.
inline std::string replaced(std::string_view text, std::string_view part, std::string_view by) {
  std::string result;
  for (size_t at = 0; (at = text.find(part)) != std::string_view::npos; text.remove_prefix(at + part.size()))
    result.append(text.substr(0, at)).append(by);
  result += text;
  return result;
}

/// Each run of white space becomes one space.
inline std::string on_one_line(std::string_view text) {
  std::string line;
  for (const char letter : text) {
    const bool is_space = std::isspace(static_cast<unsigned char>(letter)) != 0;
    if (!is_space || !line.ends_with(' ')) line += is_space ? ' ' : letter;
  }
  return line;
}

}  // namespace warpsan
