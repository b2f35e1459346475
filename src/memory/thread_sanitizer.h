// What a build of warpsan under ThreadSanitizer (docs/testing.md) must know about device memory.
#pragma once

#include <cstddef>

extern "C" void annotate_race(const char* file, int line, const void* start, size_t bytes,
                              const char* reason) asm("AnnotateBenignRaceSized");

namespace warpsan::memory {

#ifdef WARPSAN_THREAD_SANITIZER
inline constexpr bool kHasThreadSanitizer = true;
#else
inline constexpr bool kHasThreadSanitizer = false;
#endif

/// Workers share these bytes as the kernel's threads do, so a race on them is the kernel's own. It cannot be undone.
inline void allow_races(const void* start, size_t bytes) {
  if constexpr (kHasThreadSanitizer) annotate_race(__FILE__, __LINE__, start, bytes, "device memory");
}

}  // namespace warpsan::memory
