#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "findings/places.h"
#include "memory/definedness.h"

namespace warpsan::memory {

/// Something in global, constant or host memory that CUDA knows of.
struct Allocation {
  uint64_t address = 0;       ///< As the program sees it. The host cannot touch device memory there.
  std::byte* data = nullptr;  ///< Where warpsan keeps the bytes. Null once freed.
  findings::Object object;    ///< Kind, size, device and history.
  std::atomic<bool> live = true;
  bool is_read_only = false;  ///< Host memory that was registered so, or that the host cannot write either.
  Definedness defined;
  /// A bit for each other device that may use it, if its pool decides that in place of peer access.
  std::shared_ptr<const uint64_t> pool_access;
  std::optional<findings::LaunchInfo> last_writer;  ///< The last launch that could write it, and left some unwritten.
  uint64_t surroundings_begin = 0, surroundings_end = 0;  ///< No address between these is nearer to another allocation.

  uint64_t size() const { return object.size; }
};

}  // namespace warpsan::memory
