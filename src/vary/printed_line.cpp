#include "vary/printed_line.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include "support/text.h"

namespace warpsan::vary {
namespace {

constexpr auto kTimeUnits = std::to_array<std::string_view>(
    {"s",      "sec",     "secs",    "second", "seconds", "ms",           "msec", "msecs",       "milliseconds",
     "us",     "\u00b5s", "\u03bcs", "usec",   "usecs",   "microseconds", "ns",   "nanoseconds", "cycles",
     "clocks", "ticks",   "fps"});
constexpr auto kTimeWords =
    std::to_array<std::string_view>({"time", "timing", "runtime", "walltime", "elapsed", "took", "duration", "latency",
                                     "speedup", "throughput", "bandwidth", "performance"});
constexpr size_t kDigitsOfAddress = 12;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return std::isalpha(static_cast<unsigned char>(c)) != 0 || c < 0; }

/// In lower case. A slash is part of a word, as in "gb/s".
std::vector<std::string> words_of(std::string_view text) {
  std::vector<std::string> words(1);
  for (const char c : text) {
    if (is_letter(c) || c == '/') {
      words.back() += static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  return words;
}

bool is_unit(std::string_view word) {
  const std::string_view per = word.substr(word.rfind('/') + 1), of = word.substr(0, word.find('/'));
  return std::ranges::count(kTimeUnits, per) != 0 || std::ranges::count(kTimeUnits, of) != 0 ||
         word.find("flop") != std::string_view::npos || word.ends_with("bps");
}

/// "time (ms): " or "took ", in front of a number. A lone "s" there is more likely a variable.
bool announces_time(std::string_view before) {
  return std::ranges::any_of(words_of(before), [](const std::string& word) {
    return (word != "s" && is_unit(word)) || std::ranges::count(kTimeWords, word) != 0;
  });
}

bool starts_with_unit(std::string_view after) {
  after.remove_prefix(std::min(after.find_first_not_of(" \t(["), after.size()));
  constexpr size_t kLongestUnit = 32;
  if (after.empty() || !is_letter(after.front())) return false;
  const std::string unit = words_of(after.substr(0, kLongestUnit)).front();
  const size_t next = after.find_first_not_of(' ', unit.size());
  return is_unit(unit) && (next == std::string_view::npos || (after[next] != '=' && after[next] != '['));
}

/// 0 if the text does not start with one.
size_t length_of_number(std::string_view text) {
  if (text.starts_with("0x")) return std::min(text.find_first_not_of("0123456789abcdefABCDEF", 2), text.size());
  const std::string_view digits = text.substr(text.starts_with('-') ? 1 : 0);
  if (digits.empty() || !is_digit(digits.front())) return 0;
  double value = 0;
  return std::from_chars(text.data(), text.data() + text.size(), value).ptr - text.data();
}

PrintedLine parse_line(std::string_view text, size_t number) {
  PrintedLine line{text, number};
  for (size_t at = 0, after_number = 0; at < text.size();) {
    const bool is_in_word = at > after_number && (is_letter(text[at - 1]) || is_digit(text[at - 1]));
    const size_t length = is_in_word ? 0 : length_of_number(text.substr(at));
    if (length == 0) {
      if (std::isspace(static_cast<unsigned char>(text[at])) == 0) line.skeleton += text[at];
      ++at;
      continue;
    }
    const std::string_view digits = text.substr(at, length);
    const bool is_address = digits.starts_with("0x") && length == 2 + kDigitsOfAddress;
    // The unit of the number before says nothing about this one.
    std::string_view before = text.substr(after_number, at - after_number);
    if (after_number != 0 && starts_with_unit(before))
      before.remove_prefix(std::min(before.find_first_of(" ,;)]", before.find_first_not_of(" \t([")), before.size()));
    line.numbers.push_back(
        {digits, is_address || announces_time(before) || starts_with_unit(text.substr(at + length))});
    line.skeleton += ' ';
    after_number = at += length;
  }
  return line;
}

}  // namespace

std::vector<PrintedLine> parse_output(std::string_view output) {
  std::vector<PrintedLine> lines;
  for (const std::string_view line : split(output, '\n')) lines.push_back(parse_line(line, lines.size() + 1));
  if (lines.back().text.empty()) lines.pop_back();
  return lines;
}

}  // namespace warpsan::vary
