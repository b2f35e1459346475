// For the targets whose input is PTX.
#pragma once

#include <algorithm>
#include <array>
#include <cctype>
#include <random>
#include <string>

#include "fuzz.h"

/// The line or the word around `at`.
inline std::string_view piece_at(std::string_view text, size_t at, bool is_line) {
  const auto ends = [&](unsigned char c) { return is_line ? c == '\n' : std::isalnum(c) == 0 && c != '_' && c != '%'; };
  size_t begin = at;
  while (begin > 0 && !ends(text[begin - 1])) --begin;
  return {text.begin() + begin, std::find_if(text.begin() + at, text.end(), ends)};
}

/// Changed bytes seldom get past the parser, so this moves whole words and lines about, and puts in extreme numbers.
inline void rearrange(std::string& text, std::minstd_rand& random) {
  constexpr std::array kExtremes = {"0",      "1",          "-1",         "33",           "255",
                                    "65536",  "2147483647", "2147483648", "4294967295",   "4294967296",
                                    "524288", "_",          "{}",         "0x1000000000", "0x7fffffffffffffff"};
  const bool is_line = random() % 3 == 0;
  const std::string_view place = piece_at(text, random() % text.size(), is_line);
  std::string other(piece_at(text, random() % text.size(), is_line));
  const size_t at = place.begin() - text.data();
  const auto choice = random() % 4;
  if (choice == 0) {
    const size_t separator = at > 0 ? 1 : 0;
    text.erase(at - separator, place.size() + separator);
  } else if (choice == 1) {
    text.insert(at, other + (is_line ? '\n' : ".,"[random() % 2]));
  } else {
    text.replace(at, place.size(), choice == 2 && !is_line ? kExtremes[random() % kExtremes.size()] : other);
  }
}

inline size_t mutate_ptx(char* data, size_t size, size_t capacity, unsigned seed) {
  std::minstd_rand random(seed);
  if (size == 0 || random() % 4 == 0) return LLVMFuzzerMutate(data, size, capacity);
  std::string text(data, size);
  rearrange(text, random);
  return text.copy(data, capacity);
}
