// Reads a command's arguments from the left. What is wrong throws Failure.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "support/dim3.h"

namespace warpsan::cli::debug {

class Words {
 public:
  explicit Words(std::string_view text);

  bool empty() const { return rest_.empty(); }
  std::string_view peek() const;
  std::string_view take();
  /// Takes the next word if it is this one.
  bool accept(std::string_view word);
  /// All that is left. `what` completes "this command needs ...", and is empty if it needs nothing.
  std::string take_rest(std::string_view what = "");
  /// What comes before the first of these words.
  std::string take_until(std::initializer_list<std::string_view> words);
  uint32_t take_number(std::string_view what);
  /// "3", "3,1", or "(3, 1, 0)".
  Dim3 take_position(std::string_view what);
  /// As many of them as come next.
  std::string_view take_any_of(std::string_view letters);
  /// As a shell reads one, with quotes and backslashes.
  std::string take_argument(std::string_view what = "an argument");
  void finish() const;

 private:
  void skip(size_t count);

  std::string_view rest_;
};

}  // namespace warpsan::cli::debug
