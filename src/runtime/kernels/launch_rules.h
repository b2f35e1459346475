#pragma once

#include "runtime/work.h"

namespace warpsan::runtime {

/// The largest block that the kernel's registers and launch bounds allow.
uint64_t max_threads_per_block(const Device& device, const Function& function);

/// 0 if the dynamic shared memory is over the kernel's limit.
uint32_t blocks_per_multiprocessor(const Device& device, const Function& function, uint64_t threads,
                                   uint64_t dynamic_shared_bytes);

/// Fails the call if the device refuses the launch, and else sets its `resident_blocks`.
void admit(Call& call, const Device& device, KernelLaunch& launch);

}  // namespace warpsan::runtime
