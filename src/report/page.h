// Terminal text: colour, wrapping, and the width of what is printed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace warpsan::report {

enum class Style : uint8_t { plain, strong, error, warning, margin, help };

/// Tabs become spaces; control characters and bytes that are not UTF-8 become U+FFFD.
std::string printable(std::string_view text);
/// In terminal cells, of printable text.
size_t display_width(std::string_view text);

class Page {
 public:
  explicit Page(bool color) : color_(color) {}

  /// Whatever the text holds, it cannot move the cursor or change the colour.
  Page& write(std::string_view text, Style style = Style::plain);
  void end_line();
  /// "title: text", wrapped with a hanging indent.
  void paragraph(std::string_view title, Style title_style, std::string_view text);

  const std::string& text() const { return text_; }

 private:
  bool color_;
  std::string text_;
};

}  // namespace warpsan::report
