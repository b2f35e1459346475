#include <bit>
#include <span>

#include "runtime/api/entry.h"
#include "runtime/contexts.h"
#include "runtime/graphs/capture.h"
#include "runtime/machine.h"
#include "runtime/work.h"
#include "support/align.h"

namespace warpsan::runtime {
namespace {

using findings::FailedCall;

void cudaGetDeviceCount(Call& call, int* count) {
  call.deref(count, "count") = static_cast<int>(call.runtime().devices.size());
}

void cudaGetDevice(Call& call, int* device) { call.deref(device, "device") = this_thread().device; }

void cudaSetDevice(Call& call, int device) {
  make_current(&primary_context(call, device));
  ensure_context(call);
  this_thread().has_chosen_device = true;
}

/// Every device is available here, so the first is taken.
void cudaSetValidDevices(Call& call, const int* devices, int count) {
  call.require(count >= 0, "len", count);
  if (count == 0) return;
  call.require_at_most(call.runtime().devices.size(), "len", count);
  for (const int device : std::span(&call.deref(devices, "device_arr"), count)) call.device_at(device);
  if (!this_thread().has_chosen_device) this_thread().device = *devices;
}

void cudaDeviceGetByPCIBusId(Call& call, int* device, const char* text) {
  const auto address = device::PciAddress::parse(&call.deref(text, "pciBusId"));
  const auto& devices = call.runtime().devices;
  const auto found = std::ranges::find_if(devices, [&](const auto& each) { return each->profile.address == address; });
  if (found == devices.end()) {
    call.fail(address ? cudaErrorInvalidDevice : cudaErrorInvalidValue,
              FailedCall{.problem = FailedCall::Problem::not_found, .argument = text, .is_probe = true});
  }
  call.deref(device, "device") = (*found)->ordinal();
}

void set_flags(Call& call, Device& device, unsigned flags) {
  call.require((flags & ~cudaDeviceMask) == 0 && std::popcount(flags & cudaDeviceScheduleMask) <= 1, "flags", flags);
  device.flags = flags;
}

void cudaSetDeviceFlags(Call& call, unsigned flags) { set_flags(call, call.device_at(this_thread().device), flags); }

void cudaGetDeviceFlags(Call& call, unsigned* flags) {
  call.deref(flags, "flags") = current_flags(call) | cudaDeviceMapHost;
}

void cudaInitDevice(Call& call, int ordinal, unsigned device_flags, unsigned flags) {
  Device& device = call.device_at(ordinal);
  if ((flags & cudaInitDeviceFlagsAreValid) != 0) set_flags(call, device, device_flags);
  hold_for_runtime(primary_context(call, ordinal));
}

void cudaDeviceSynchronize(Call& call) {
  require_awaitable(call, &call.device());
  wait(call, &call.device());
}

void cudaDeviceReset(Call& call) {
  if (!call.device_at(this_thread().device).fault) call.device();
  // A context that the program has created keeps all that it owns, and the primary one is left alone.
  if (current_context() != nullptr && !current_context()->is_primary) return;
  clear_context(call, primary_context(call, this_thread().device));
}

/// With an H100's defaults.
uint64_t& other_limit(Call& call, Device& device, cudaLimit limit) {
  if (limit == cudaLimitDevRuntimePendingLaunchCount) return device.pending_launch_limit;
  if (device.other_limits.empty()) {
    device.other_limits = {{cudaLimitPrintfFifoSize, 65536 * uint64_t{device.profile.limits.multiprocessors}},
                           {cudaLimitMaxL2FetchGranularity, 64},
                           {cudaLimitPersistingL2CacheSize,
                            static_cast<uint64_t>(device.profile.attributes.at("MaxPersistingL2CacheSize")) * 3 / 10}};
    if (device.profile.capability < 90) device.other_limits[cudaLimitDevRuntimeSyncDepth] = 2;
  }
  const auto found = device.other_limits.find(limit);
  if (found != device.other_limits.end()) return found->second;
  constexpr unsigned kLastKnown = 9;  // The driver's CU_LIMIT_CIG_SHMEM_FALLBACK_ENABLED.
  call.fail(static_cast<unsigned>(limit) <= kLastKnown ? cudaErrorUnsupportedLimit : cudaErrorInvalidValue,
            FailedCall{.argument = "limit", .value = limit, .is_probe = true});
}

void cudaDeviceGetLimit(Call& call, size_t* value, cudaLimit limit) {
  Device& device = call.device();
  size_t& result = call.deref(value, "pValue");
  if (limit == cudaLimitStackSize) {
    result = device.state.stack_limit;
  } else if (limit == cudaLimitMallocHeapSize) {
    result = device.state.heap_limit;
  } else {
    result = other_limit(call, device, limit);
  }
}

/// Rounds as an H100 does.
uint64_t checked_limit(Call& call, const Device& device, cudaLimit limit, uint64_t value) {
  constexpr uint64_t kFifoUnit = 256, kSmallestFifo = 512 << 10, kLargestFetch = 128, kDeepestSync = 24;
  if (limit == cudaLimitPrintfFifoSize) return std::max(align_up(value, kFifoUnit), kSmallestFifo);
  if (limit == cudaLimitMaxL2FetchGranularity) call.require_at_most(kLargestFetch, "value", value);
  if (limit == cudaLimitDevRuntimeSyncDepth) call.require_at_most(kDeepestSync, "value", value);
  if (limit != cudaLimitPersistingL2CacheSize || value == 0) return value;
  const uint64_t most = device.profile.attributes.at("MaxPersistingL2CacheSize");
  call.require_at_most(most, "value", value);
  return divide_up(value, most / 10) * (most / 10);
}

void cudaDeviceSetLimit(Call& call, cudaLimit limit, size_t value) {
  // The roundings were observed; the stack's bound is a thread's local memory.
  constexpr uint64_t kStackUnit = 16, kLargestStack = 512 << 10, kHeapUnit = 64 << 10, kSmallestHeap = 4 << 20;
  Device& device = call.device();
  if (limit == cudaLimitStackSize) {
    call.require_at_most(kLargestStack, "value", value);
    device.state.stack_limit = align_up(value, kStackUnit);
  } else if (limit == cudaLimitMallocHeapSize) {
    if (device.heap_is_fixed) call.fail(cudaErrorInvalidValue, FailedCall{.problem = FailedCall::Problem::heap_in_use});
    device.state.heap_limit = std::max(align_up(value, kHeapUnit), kSmallestHeap);
  } else {
    uint64_t& kept = other_limit(call, device, limit);
    kept = checked_limit(call, device, limit, value);
  }
}

void cudaDeviceSetCacheConfig(Call& call, cudaFuncCache preference) {
  call.require_at_most(cudaFuncCachePreferEqual, "cacheConfig", preference);
  call.device().cache_preference = preference;
}

void cudaDeviceGetCacheConfig(Call& call, cudaFuncCache* preference) {
  call.deref(preference, "pCacheConfig") = call.device().cache_preference;
}

// Since Maxwell the banks are four bytes wide, whatever is asked for.
void cudaDeviceSetSharedMemConfig(Call& call, unsigned config) {
  call.device();
  call.require_at_most(cudaSharedMemBankSizeEightByte, "config", config);
}

void cudaDeviceGetSharedMemConfig(Call& call, unsigned* config) { call.deref(config, "pConfig") = 1; }

// There is no profiler to start and no cache to reset.
void cudaProfilerStart(Call& call) { call.device(); }
void cudaProfilerStop(Call& call) { call.device(); }
void cudaCtxResetPersistingL2Cache(Call& call) { call.device(); }

// No other device writes to this one, and its memory budget never changes, so there is nothing to flush or to tell of.
void cudaDeviceFlushGPUDirectRDMAWrites(Call& call) { call.device(); }
void cudaDeviceUnregisterAsyncNotification(Call& call, int device) { call.device_at(device); }

void cudaDeviceRegisterAsyncNotification(Call& call, int device, void (*callback)(), void* /*data*/, void** handle) {
  call.device_at(device);
  call.deref(handle, "callback") = reinterpret_cast<void*>(&call.deref(callback, "callbackFunc"));
}

/// No profile has a link to the host that carries atomics.
void cudaDeviceGetHostAtomicCapabilities(Call& call, unsigned* capabilities, const int* operations, unsigned count,
                                         int device) {
  call.device_at(device);
  call.deref(operations, "operations");
  std::fill_n(&call.deref(capabilities, "capabilities"), count, 0);
}

void cudaMemGetInfo(Call& call, size_t* free, size_t* total) {
  const Device& device = call.device();
  if (free != nullptr) *free = device.free_bytes();
  if (total != nullptr) *total = device.profile.memory_bytes;
}

bool can_access(const Device& device, const Device& peer) {
  return &device != &peer && device.profile.peer_access && device.profile.product == peer.profile.product;
}

void cudaDeviceCanAccessPeer(Call& call, int* can, int device, int peer) {
  call.deref(can, "canAccessPeer") = can_access(call.device_at(device), call.device_at(peer)) ? 1 : 0;
}

void cudaDeviceGetP2PAttribute(Call& call, int* value, cudaDeviceP2PAttr attribute, int device, int peer) {
  const bool linked = can_access(call.device_at(device), call.device_at(peer));
  if (device == peer)
    call.fail(cudaErrorInvalidDevice, FailedCall{.argument = "dstDevice", .value = peer, .is_probe = true});
  constexpr int kLastAttribute = 5;  // Added in CUDA 13.
  call.require(attribute >= cudaDevP2PAttrPerformanceRank && attribute <= kLastAttribute, "attr", attribute);
  call.deref(value, "value") = attribute == cudaDevP2PAttrAccessSupported && linked ? 1 : 0;
}

[[noreturn]] void fail_for_peer(Call& call, cudaError_t error, FailedCall::Problem problem, int peer) {
  call.fail(error, FailedCall{.problem = problem,
                              .value = peer,
                              .limit = this_thread().device,
                              .is_probe = problem != FailedCall::Problem::peer_unreachable});
}

void cudaDeviceEnablePeerAccess(Call& call, int peer, unsigned flags) {
  Device& device = call.device();
  call.require(flags == 0, "flags", flags);
  if (!can_access(device, call.device_at(peer))) {
    fail_for_peer(call, cudaErrorPeerAccessUnsupported, FailedCall::Problem::peer_unreachable, peer);
  }
  const uint64_t bit = uint64_t{1} << peer;
  if ((device.state.peers & bit) != 0) {
    fail_for_peer(call, cudaErrorPeerAccessAlreadyEnabled, FailedCall::Problem::peer_already_enabled, peer);
  }
  device.state.peers |= bit;
}

void cudaDeviceDisablePeerAccess(Call& call, int peer) {
  Device& device = call.device();
  const uint64_t bit = uint64_t{1} << call.device_at(peer).ordinal();
  if ((device.state.peers & bit) == 0) {
    fail_for_peer(call, cudaErrorPeerAccessNotEnabled, FailedCall::Problem::peer_not_enabled, peer);
  }
  device.state.peers &= ~bit;
}

void cudaRuntimeGetVersion(Call& call, int* version) { call.deref(version, "runtimeVersion") = call.runtime().version; }

void cudaDriverGetVersion(Call& call, int* version) {
  call.deref(version, "driverVersion") = driver_version(call.runtime(), call.runtime().machine->model);
}

}  // namespace

EntryPoints device_entry_points() {
  return {
      WARPSAN_ENTRY(cudaGetDeviceCount),
      WARPSAN_ENTRY(cudaGetDevice),
      WARPSAN_ENTRY(cudaSetDevice),
      WARPSAN_ENTRY(cudaSetValidDevices),
      WARPSAN_ENTRY(cudaDeviceGetByPCIBusId),
      WARPSAN_ENTRY(cudaSetDeviceFlags),
      WARPSAN_ENTRY(cudaGetDeviceFlags),
      WARPSAN_ENTRY(cudaInitDevice),
      WARPSAN_ENTRY(cudaDeviceSynchronize),
      WARPSAN_ENTRY(cudaDeviceReset),
      WARPSAN_ENTRY(cudaDeviceGetLimit),
      WARPSAN_ENTRY(cudaDeviceSetLimit),
      WARPSAN_ENTRY(cudaDeviceSetCacheConfig),
      WARPSAN_ENTRY(cudaDeviceGetCacheConfig),
      WARPSAN_ENTRY(cudaDeviceSetSharedMemConfig),
      WARPSAN_ENTRY(cudaDeviceGetSharedMemConfig),
      WARPSAN_ENTRY(cudaProfilerStart),
      WARPSAN_ENTRY(cudaProfilerStop),
      WARPSAN_ENTRY(cudaCtxResetPersistingL2Cache),
      WARPSAN_ENTRY(cudaDeviceFlushGPUDirectRDMAWrites),
      WARPSAN_ENTRY(cudaDeviceRegisterAsyncNotification),
      WARPSAN_ENTRY(cudaDeviceUnregisterAsyncNotification),
      WARPSAN_ENTRY(cudaDeviceGetHostAtomicCapabilities),
      WARPSAN_ENTRY(cudaMemGetInfo),
      WARPSAN_ENTRY(cudaDeviceCanAccessPeer),
      WARPSAN_ENTRY(cudaDeviceGetP2PAttribute),
      WARPSAN_ENTRY(cudaDeviceEnablePeerAccess),
      WARPSAN_ENTRY(cudaDeviceDisablePeerAccess),
      WARPSAN_ENTRY(cudaRuntimeGetVersion),
      WARPSAN_ENTRY(cudaDriverGetVersion),
      // Removed in CUDA 13.
      entry<"cudaThreadSynchronize", cudaDeviceSynchronize>(),
      entry<"cudaThreadExit", cudaDeviceReset>(),
      entry<"cudaThreadGetLimit", cudaDeviceGetLimit>(),
      entry<"cudaThreadSetLimit", cudaDeviceSetLimit>(),
      entry<"cudaThreadSetCacheConfig", cudaDeviceSetCacheConfig>(),
      entry<"cudaThreadGetCacheConfig", cudaDeviceGetCacheConfig>(),
  };
}

}  // namespace warpsan::runtime
