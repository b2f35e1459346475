#pragma once

#include <cstdint>

#include "findings/evidence/undefined.h"

namespace warpsan::memory {

/// What never-written memory and unset variables read as: a NaN as a float, negative as an int, and never zero.
inline constexpr uint32_t kFreshWord = 0xFFF5C3E1;

constexpr uint8_t fresh_byte(uint64_t offset) { return static_cast<uint8_t>(kFreshWord >> (offset % 4 * 8)); }

/// The history that travels with an undefined value, through registers, memory and launches.
struct Taint {
  uint32_t source = 0;  ///< From `record_source`; 0 for bytes that are where they have always been.
  uint32_t store = 0;   ///< From `record_store`: who last put it in memory.
  int64_t offset = 0;   ///< For UndefinedSource::offset.
  bool computed = false;
};

// These last as long as the process, so callers record each site once.
uint32_t record_source(findings::UndefinedSource source);
uint32_t record_store(findings::DeviceSite site);

/// Fills in the source and, if the value has been stored, the site.
findings::UndefinedUse trace(const Taint& taint);

}  // namespace warpsan::memory
