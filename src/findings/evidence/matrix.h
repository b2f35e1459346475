#pragma once

#include <cstdint>
#include <optional>

#include "findings/places.h"

namespace warpsan::findings {

/// A wmma.load or wmma.store was given an address or a stride that it does not allow.
struct BadMatrixAccess {
  enum class Problem : uint8_t { misaligned_address, misaligned_stride, differing_operands };

  Problem problem = Problem::misaligned_address;
  DeviceSite site;
  ThreadId thread;
  bool is_store = false;
  uint64_t address = 0;
  uint32_t stride = 0;  ///< In elements.
  uint32_t element_bits = 0;
  uint32_t alignment = 0;  ///< In bytes.
  std::optional<Object> object;
  int64_t offset = 0;
  uint64_t count = 0;

  void serialize(auto& archive) {
    archive(problem, site, thread, is_store, address, stride, element_bits, alignment, object, offset, count);
  }
};

}  // namespace warpsan::findings
