#include "cli/debug/console/words.h"

#include <algorithm>
#include <array>

#include "cli/failure.h"
#include "support/text.h"

namespace warpsan::cli::debug {
namespace {

constexpr std::string_view kSpace = " \t";

}  // namespace

Words::Words(std::string_view text) : rest_(trimmed(text)) {}

void Words::skip(size_t count) { rest_ = trimmed(rest_.substr(std::min(count, rest_.size()))); }

std::string_view Words::peek() const { return rest_.substr(0, rest_.find_first_of(" \t(")); }

std::string_view Words::take() {
  const std::string_view word = rest_.substr(0, rest_.find_first_of(kSpace));
  skip(word.size());
  return word;
}

bool Words::accept(std::string_view word) {
  if (peek() != word) return false;
  skip(word.size());
  return true;
}

std::string Words::take_rest(std::string_view what) {
  if (empty() && !what.empty()) throw Failure("this command needs {}", what);
  return std::string(std::exchange(rest_, {}));
}

std::string Words::take_until(std::initializer_list<std::string_view> words) {
  const char* const start = rest_.data();
  size_t length = 0;
  while (!empty() && std::ranges::count(words, peek()) == 0) length = take().end() - start;
  return {start, length};
}

uint32_t Words::take_number(std::string_view what) {
  if (empty()) throw Failure("this command needs {}", what);
  const std::string_view word = take();
  if (const std::optional<unsigned> number = whole_number(word)) return *number;
  throw Failure("`{}` is not {}", word, what);
}

Dim3 Words::take_position(std::string_view what) {
  size_t end = rest_.starts_with('(') ? rest_.find(')') : rest_.find_first_of(kSpace);
  while (end != std::string_view::npos && !rest_.starts_with('(') && rest_[end - 1] == ',')
    end = rest_.find_first_of(kSpace, rest_.find_first_not_of(kSpace, end));
  const std::string_view text = rest_.substr(0, end).substr(rest_.starts_with('(') ? 1 : 0);
  const std::vector<std::string_view> parts = split(text, ',');
  std::array<uint32_t, 3> position{};
  for (size_t axis = 0; axis < parts.size(); ++axis) {
    const std::optional<unsigned> number = whole_number(trimmed(parts[axis]));
    if (!number || axis == position.size()) throw Failure("a {} is written as 3, or as (3,1,0)", what);
    position.at(axis) = *number;
  }
  skip(end == std::string_view::npos ? end : end + 1);
  return {position[0], position[1], position[2]};
}

std::string_view Words::take_any_of(std::string_view letters) {
  const std::string_view taken = rest_.substr(0, rest_.find_first_not_of(letters));
  skip(taken.size());
  return taken;
}

std::string Words::take_argument(std::string_view what) {
  if (empty()) throw Failure("this command needs {}", what);
  std::string word;
  char quote = 0;
  size_t at = 0;
  for (; at < rest_.size() && (quote != 0 || kSpace.find(rest_[at]) == std::string_view::npos); ++at) {
    const char letter = rest_[at];
    if (letter == quote || (quote == 0 && (letter == '"' || letter == '\''))) {
      quote = quote == 0 ? letter : '\0';
    } else {
      word += letter == '\\' && quote != '\'' && at + 1 < rest_.size() ? rest_[++at] : letter;
    }
  }
  if (quote != 0) throw Failure("a quotation is not closed");
  skip(at);
  return word;
}

void Words::finish() const {
  if (!empty()) throw Failure("`{}` was not expected there", rest_);
}

}  // namespace warpsan::cli::debug
