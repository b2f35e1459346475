// The form in which instructions run: threaded code over registers of 32 lanes.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "support/lane_mask.h"

namespace warpsan::isa {

/// A register's byte offset. It holds 32 lanes of 4 bytes, or of 8 for a 64-bit type, and is aligned to 64 bytes.
/// A narrower value sits in the low bits of its lane, and the bits above it are undefined. A predicate is 0 or ~0.
///
/// A negative slot is in the file that a block's warps share: constants, and temporaries that never outlive a basic
/// block. Inactive lanes have nothing of value there, so writes need no mask.
using Slot = int32_t;

inline constexpr unsigned kNarrowRegisterBytes = kWarpSize * 4;
inline constexpr unsigned kWideRegisterBytes = kWarpSize * 8;

/// What arithmetic needs to know of a warp.
struct Lanes {
  std::byte* warp_file = nullptr;
  std::byte* block_file_end = nullptr;
  LaneMask active = 0;
  LaneMask waiting = 0;  ///< Lanes that are alive elsewhere in the kernel. Their registers must be kept.

  template <class T>
  T* at(Slot slot) const {
    return reinterpret_cast<T*>((slot < 0 ? block_file_end : warp_file) + slot);
  }
  bool needs_mask(Slot slot) const { return waiting != 0 && slot >= 0; }
};

struct Op;

/// Runs one op and, unless it ends a basic block, tail-calls the next through `run_next`.
using Handler = void (*)(const Op* op, Lanes& lanes);

struct Op {
  static constexpr unsigned kMaxSlots = 6;

  Handler handler = nullptr;
  std::array<Slot, kMaxSlots> slots{};  ///< Results first, then sources. A result may be the same slot as a source.
  uint32_t options = 0;
  int32_t immediate = 0;
};

inline void run_next(const Op* op, Lanes& lanes) { op[1].handler(op + 1, lanes); }

}  // namespace warpsan::isa
