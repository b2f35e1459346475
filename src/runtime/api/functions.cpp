// A kernel's attributes, and how many of its blocks fit on a multiprocessor.
#include "runtime/api/entry.h"
#include "runtime/contexts.h"
#include "runtime/kernels/clusters.h"
#include "runtime/kernels/launch_rules.h"
#include "runtime/kernels/loading.h"
#include "support/align.h"

namespace warpsan::runtime {
namespace {

constexpr uint64_t kSharedUnit = 128;

Function& function_of(Call& call, const void* kernel) { return *find_function(call, call.device(), kernel); }

size_t constant_bytes(const LoadedBinary& binary) {
  size_t bytes = 0;
  for (const auto& module : binary.modules) {
    for (const ptx::Variable& variable : module->variables()) {
      if (variable.space == ptx::Space::constant) bytes += variable.size;
    }
  }
  return bytes;
}

void cudaFuncGetAttributes(Call& call, cudaFuncAttributes* attributes, const void* host_stub) {
  cudaFuncAttributes& result = call.deref(attributes, "attr");
  const Function& function = function_of(call, host_stub);
  const engine::KernelInfo& kernel = info(*function.kernel);
  const LoadedBinary& binary = call.device().binaries.at(function.binary);
  result = {};
  result.sharedSizeBytes = kernel.static_shared_bytes;
  result.constSizeBytes = constant_bytes(binary);
  result.localSizeBytes = kernel.local_bytes;
  result.maxThreadsPerBlock = static_cast<int>(max_threads_per_block(call.device(), function));
  result.numRegs = static_cast<int>(function.registers_per_thread);
  result.ptxVersion = static_cast<int>(kernel.ptx_target);
  result.binaryVersion = static_cast<int>(binary.machine_target);
  result.maxDynamicSharedSizeBytes = static_cast<int>(function.max_dynamic_shared_bytes);
  result.preferredShmemCarveout = function.shared_carveout;
  get_cluster_attributes(function, result);
}

void cudaFuncSetAttribute(Call& call, const void* kernel, cudaFuncAttribute attribute, int value) {
  Function& function = function_of(call, kernel);
  if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize) {
    const uint64_t most = call.device().profile.limits.shared_per_block_opt_in;
    call.require_at_most(most - std::min(most, info(*function.kernel).static_shared_bytes), "value", value);
    function.max_dynamic_shared_bytes = value;
  } else if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout) {
    call.require(value >= cudaSharedmemCarveoutDefault && value <= cudaSharedmemCarveoutMaxShared, "value", value);
    function.shared_carveout = value;
  } else {
    set_cluster_attribute(call, function, attribute, value);
  }
}

void cudaKernelSetAttributeForDevice(Call& call, const void* kernel, cudaFuncAttribute attribute, int value,
                                     int device) {
  const OnDevice on_device(call, device);
  cudaFuncSetAttribute(call, kernel, attribute, value);
}

/// A function's handle is the address of its stub, as a kernel's is.
void get_handle(Call& call, const void** handle, const void* kernel) {
  const void*& result = call.deref(handle, "handle");
  if (!call.runtime().registry.kernels.contains(kernel)) {
    call.fail(cudaErrorInvalidDeviceFunction,
              findings::FailedCall{.problem = findings::FailedCall::Problem::not_a_kernel});
  }
  result = kernel;
}

/// The cache split and the bank size only tune speed.
template <unsigned kLast>
void take_hint(Call& call, const void* kernel, unsigned config) {
  function_of(call, kernel);
  call.require_at_most(kLast, "config", config);
}

void cudaFuncGetName(Call& call, const char** name, const void* kernel) {
  call.deref(name, "name") = info(*function_of(call, kernel).kernel).name.c_str();
}

void cudaFuncGetParamInfo(Call& call, const void* kernel, size_t index, size_t* offset, size_t* size) {
  const auto& parameters = info(*function_of(call, kernel).kernel).parameters;
  if (index >= parameters.size()) {
    // Asking until this fails is the only way to count the parameters.
    call.fail(cudaErrorInvalidValue,
              findings::FailedCall{.argument = "paramIndex", .value = static_cast<int64_t>(index), .is_probe = true});
  }
  call.deref(offset, "paramOffset") = parameters[index].offset;
  if (size != nullptr) *size = parameters[index].size;
}

/// The share that a kernel prefers is rounded up to a size that the device offers, and to room for one block.
uint32_t blocks_in_carveout(const device::Profile& profile, const Function& function, uint64_t dynamic_shared_bytes) {
  constexpr std::array<uint64_t, 9> kKibibytes{8, 16, 32, 64, 100, 132, 164, 196, 228};
  const uint64_t own = info(*function.kernel).static_shared_bytes + dynamic_shared_bytes;
  const uint64_t each = align_up(own + profile.limits.shared_reserved_per_block, kSharedUnit);
  if (function.shared_carveout == cudaSharedmemCarveoutDefault || profile.capability < 70 || each == 0)
    return UINT32_MAX;
  const uint64_t least = profile.capability == 75 ? kKibibytes[2] << 10 : 0;
  const auto wanted =
      std::max<uint64_t>({profile.limits.shared_per_multiprocessor * function.shared_carveout / 100, each, least});
  const auto* size = std::ranges::lower_bound(kKibibytes, divide_up(wanted, 1024));
  return size != kKibibytes.end() ? (*size << 10) / each : UINT32_MAX;
}

void max_active_blocks(Call& call, int* blocks, const void* kernel, int threads, size_t dynamic_shared_bytes) {
  const Function& function = function_of(call, kernel);
  call.require(threads > 0, "blockSize", threads);
  call.deref(blocks, "numBlocks") =
      static_cast<int>(std::min(blocks_per_multiprocessor(call.device(), function, threads, dynamic_shared_bytes),
                                blocks_in_carveout(call.device().profile, function, dynamic_shared_bytes)));
}

void max_active_blocks_with_flags(Call& call, int* blocks, const void* kernel, int threads, size_t dynamic_shared_bytes,
                                  unsigned flags) {
  call.require_at_most(cudaOccupancyDisableCachingOverride, "flags", flags);
  max_active_blocks(call, blocks, kernel, threads, dynamic_shared_bytes);
}

/// Like a GPU's driver, this leaves out the shared memory that is reserved for each block (observed).
void available_shared_memory(Call& call, size_t* bytes, const void* kernel, int blocks, int threads) {
  const Function& function = function_of(call, kernel);
  call.require(threads > 0, "blockSize", threads);
  call.require(blocks > 0, "numBlocks", blocks);
  call.require_at_most(blocks_per_multiprocessor(call.device(), function, threads, 0), "numBlocks", blocks);
  const uint64_t share = call.device().profile.limits.shared_per_multiprocessor / blocks / kSharedUnit * kSharedUnit;
  call.deref(bytes, "dynamicSmemSize") =
      std::min(function.max_dynamic_shared_bytes, share - info(*function.kernel).static_shared_bytes);
}

}  // namespace

EntryPoints function_entry_points() {
  return {
      WARPSAN_ENTRY(cudaFuncGetAttributes),
      WARPSAN_ENTRY(cudaFuncSetAttribute),
      WARPSAN_ENTRY(cudaKernelSetAttributeForDevice),
      entry<"cudaGetFuncBySymbol", get_handle>(),
      entry<"cudaGetKernel", get_handle>(),
      WARPSAN_ENTRY(cudaFuncGetName),
      WARPSAN_ENTRY(cudaFuncGetParamInfo),
      entry<"cudaFuncSetCacheConfig", take_hint<cudaFuncCachePreferEqual>>(),
      entry<"cudaFuncSetSharedMemConfig", take_hint<cudaSharedMemBankSizeEightByte>>(),
      entry<"cudaOccupancyMaxActiveBlocksPerMultiprocessor", max_active_blocks>(),
      entry<"cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags", max_active_blocks_with_flags>(),
      entry<"cudaOccupancyAvailableDynamicSMemPerBlock", available_shared_memory>(),
  };
}

}  // namespace warpsan::runtime
