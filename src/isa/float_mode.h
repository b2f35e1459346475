#pragma once

#include <cstdint>

#include "isa/numbers.h"

namespace warpsan::isa {

/// A value for x86's MXCSR. Its flushing agrees with .ftz on a GPU, even for a result that would round up to a normal.
class FloatMode {
 public:
  /// The mode in which handlers start and end.
  constexpr FloatMode() = default;
  constexpr explicit FloatMode(uint32_t mxcsr) : mxcsr_(mxcsr) {}
  constexpr FloatMode(Rounding rounding, bool ftz) {
    mxcsr_ |= static_cast<uint32_t>(rounding) << kRoundingShift | (ftz ? kFlushSourcesAndResults : 0);
  }

  constexpr Rounding rounding() const { return static_cast<Rounding>((mxcsr_ >> kRoundingShift) & 3); }

  /// The memory clobber keeps an op's loads and stores, and so its arithmetic, between two calls of this.
  void enter() const { asm volatile("ldmxcsr %0" : : "m"(mxcsr_) : "memory"); }

 private:
  static constexpr uint32_t kExceptionsMasked = 0x1f80;
  static constexpr uint32_t kExceptionsRaised = 0x3f;
  static constexpr uint32_t kFlushSourcesAndResults = 0x8040;
  static constexpr unsigned kRoundingShift = 13;

  uint32_t mxcsr_ = kExceptionsMasked | kExceptionsRaised;
};

}  // namespace warpsan::isa
