#pragma once

#include <driver_types.h>

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>

#include "device/occupancy.h"
#include "device/profile.h"
#include "engine/launch.h"
#include "findings/messages.h"
#include "runtime/handles.h"
#include "runtime/kernels/registry.h"
#include "support/lane_mask.h"

namespace warpsan::runtime {

/// A kernel as loaded on one device.
struct Function {
  const Binary* binary = nullptr;
  engine::Kernel* kernel = nullptr;
  uint32_t registers_per_thread = 0;
  uint64_t max_dynamic_shared_bytes = 0;
  int shared_carveout = cudaSharedmemCarveoutDefault;
  std::vector<std::string_view> runtime_calls;
  Dim3 required_cluster;  ///< As cudaFuncSetAttribute has set it.
  bool allows_large_clusters = false;
  int cluster_policy = 0;
};

/// A binary as loaded on one device.
struct LoadedBinary {
  std::unique_ptr<engine::Program> program;
  std::vector<std::shared_ptr<const ptx::Module>> modules;
  unsigned machine_target = 0;  ///< Of the machine code that a GPU would run.
  fatbin::RegisterCounts registers;
  std::unordered_map<uint64_t, const void*> host_stubs;  ///< By the address that device code has for a kernel.
};

/// A kernel has trapped. The device does no more work, and once the host has waited for it every call fails.
struct Fault {
  cudaError_t error = cudaSuccess;
  findings::FindingId cause = 0;
  bool seen_by_host = false;
};

/// One GPU and its primary context. cudaDeviceReset replaces it with a new one.
struct Device {
  Device(int ordinal, device::Profile gpu) : profile(std::move(gpu)) {
    state.ordinal = ordinal;
    state.multiprocessors = profile.limits.multiprocessors;
    state.warps_per_multiprocessor = profile.limits.threads_per_multiprocessor / kWarpSize;
    state.shared_memory_unit = device::shared_memory_unit(profile);
    legacy_stream->device = ordinal;
    legacy_stream->kind = Stream::Kind::legacy;
  }

  int ordinal() const { return state.ordinal; }

  /// A context takes about half a GiB on a real card.
  uint64_t free_bytes() const {
    const uint64_t taken = used_bytes + std::min<uint64_t>(profile.memory_bytes / 16, 512 << 20);
    return profile.memory_bytes - std::min(taken, profile.memory_bytes);
  }

  device::Profile profile;
  engine::DeviceState state;
  std::optional<Fault> fault;
  uint64_t used_bytes = 0;
  uint64_t launches = 0;
  bool heap_is_fixed = false;  ///< A kernel has used malloc, so the heap cannot be resized.
  std::string unflushed_output, unflushed_errors;

  std::unordered_map<const Binary*, LoadedBinary> binaries;
  std::unordered_map<const void*, std::shared_ptr<Function>> functions;

  std::shared_ptr<Stream> legacy_stream = std::make_shared<Stream>();
  std::unordered_map<uint64_t, std::shared_ptr<Stream>> per_thread_streams;  ///< By ThreadState::serial.
  std::shared_ptr<Stream> after_all, before_all;                             ///< Made at their first use.
  /// By the kind of memory. Device 0 has the host's.
  std::map<findings::ObjectKind, std::shared_ptr<Pool>> default_pools, current_pools;
  Reserve graph_memory;
  unsigned flags = 0;  ///< Its primary context's.
  uint64_t pending_launch_limit = 2048;
  std::map<const char*, uint64_t> error_texts;  ///< The copies that kernels have been given.

  // Settings that only tune a GPU's speed: they are kept, to be read back.
  cudaFuncCache cache_preference = cudaFuncCachePreferNone;
  std::map<cudaLimit, uint64_t> other_limits;
};

}  // namespace warpsan::runtime
