#include "isa/simd.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>

#include "support/environment.h"
#include "support/text.h"

namespace warpsan::isa {
namespace {

SimdLevel level_of_cpu() {
  __builtin_cpu_init();  // A program may launch a kernel from a static constructor.
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
  if (!avx2) return SimdLevel::baseline;
  const bool avx512 = __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512cd");
  return avx512 ? SimdLevel::avx512 : SimdLevel::avx2;
}

SimdLevel limit_in_environment() {
  const std::string name = lower_case(variable("WARPSAN_SIMD"));
  if (name == "baseline") return SimdLevel::baseline;
  return name == "avx2" ? SimdLevel::avx2 : SimdLevel::avx512;
}

std::atomic<SimdLevel> limit = SimdLevel::avx512;

}  // namespace

SimdLevel simd_level() {
  static const SimdLevel available = std::min(level_of_cpu(), limit_in_environment());
  return std::min(available, limit.load());
}

void limit_simd_level(SimdLevel highest) { limit = highest; }

}  // namespace warpsan::isa
