// Where a kernel's parameters and memory may hold addresses. Nothing marks them, so any aligned 8 bytes may.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

#include "engine/program.h"

namespace warpsan::replay {

inline uint64_t word_at(const void* bytes, uint64_t offset) {
  uint64_t word = 0;
  std::memcpy(&word, static_cast<const char*>(bytes) + offset, sizeof word);
  return word;
}

/// Calls `visit(offset, word)`.
void for_each_word(std::string_view bytes, const auto& visit) {
  for (uint64_t offset = 0; offset + sizeof(uint64_t) <= bytes.size(); offset += sizeof(uint64_t))
    visit(offset, word_at(bytes.data(), offset));
}

/// Two small parameters side by side are not one address.
void for_each_word(const engine::KernelInfo& kernel, std::string_view parameters, const auto& visit) {
  for (const engine::KernelInfo::Parameter& parameter : kernel.parameters) {
    for_each_word(parameters.substr(parameter.offset, parameter.size),
                  [&](uint64_t offset, uint64_t word) { visit(parameter.offset + offset, word); });
  }
}

/// How far outside its buffer a pointer may be, as for an array that is indexed from 1.
inline constexpr uint64_t kPointerSlack = 256;

}  // namespace warpsan::replay
