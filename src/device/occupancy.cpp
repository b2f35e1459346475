#include "device/occupancy.h"

#include <algorithm>

#include "support/align.h"
#include "support/lane_mask.h"

namespace warpsan::device {
namespace {

// A warp's registers are allocated in units of 256, from one of a multiprocessor's four equal register files.
constexpr uint64_t kRegisterUnit = 256;
constexpr uint64_t kRegisterFiles = 4;

uint64_t warps_that_fit(uint64_t registers, uint32_t registers_per_thread, uint64_t files = kRegisterFiles) {
  const uint64_t per_warp = align_up(uint64_t{std::max(registers_per_thread, 1U)} * kWarpSize, kRegisterUnit);
  return registers / files / per_warp * files;
}

}  // namespace

uint64_t shared_memory_unit(const Profile& profile) { return profile.capability >= 80 ? 128 : 256; }

uint32_t max_threads_per_block(const Profile& profile, uint32_t registers_per_thread) {
  const uint64_t threads = warps_that_fit(profile.limits.registers_per_block, registers_per_thread) * kWarpSize;
  return static_cast<uint32_t>(std::min<uint64_t>(threads, profile.limits.threads_per_block));
}

uint32_t blocks_per_multiprocessor(const Profile& profile, const BlockNeeds& needs) {
  const Limits& limits = profile.limits;
  if (needs.threads > max_threads_per_block(profile, needs.registers_per_thread)) return 0;
  if (needs.shared_bytes > limits.shared_per_block_opt_in) return 0;

  const uint64_t warps = divide_up(needs.threads, kWarpSize);
  const uint64_t shared = align_up(needs.shared_bytes + limits.shared_reserved_per_block, shared_memory_unit(profile));
  const uint64_t by_blocks = limits.blocks_per_multiprocessor;
  const uint64_t by_threads = limits.threads_per_multiprocessor / kWarpSize / warps;
  const uint64_t files = profile.capability == 60 ? 2 : kRegisterFiles;  // As cuda_occupancy.h has it.
  const uint64_t by_registers =
      warps_that_fit(limits.registers_per_multiprocessor, needs.registers_per_thread, files) / warps;
  const uint64_t by_shared = shared == 0 ? by_blocks : limits.shared_per_multiprocessor / shared;
  return static_cast<uint32_t>(std::min({by_blocks, by_threads, by_registers, by_shared}));
}

}  // namespace warpsan::device
