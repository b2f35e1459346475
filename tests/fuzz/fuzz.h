// What libFuzzer and a target know of each other.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
/// A target lets the parser's own error pass, and no other.
[[gnu::visibility("default")]] int LLVMFuzzerTestOneInput(const char* data, size_t size);
[[gnu::visibility("default")]] size_t LLVMFuzzerCustomMutator(char* data, size_t size, size_t capacity, unsigned seed);
size_t LLVMFuzzerMutate(char* data, size_t size, size_t capacity);
}
// NOLINTEND(readability-identifier-naming)

/// Reads both ends, so that a view which has left its buffer is seen.
inline void touch(std::string_view bytes) {
  if (bytes.empty()) return;
  [[maybe_unused]] const volatile char ends = static_cast<char>(bytes.front() ^ bytes.back());
}
