// A CUdevice is the runtime's number for the device.
#include <fmt/format.h>

#include <cstring>

#include "driver/api/entry.h"
#include "runtime/api/queries.h"

namespace warpsan::driver {
namespace {

void initialize(Call& call, unsigned flags) {
  call.require(flags == 0, "Flags", flags);
  runtime::note_initialized();
}

void get_device(Call& call, int* device, int ordinal) {
  call.deref(device, "device") = call.device_at(ordinal).ordinal();
}

void get_name(Call& call, void* name, int length, int device) {
  char* text = &call.deref(static_cast<char*>(name), "name");
  call.require(length > 0, "len", length);
  *fmt::format_to_n(text, length - 1, "{}", call.device_at(device).profile.product).out = '\0';
}

void get_uuid(Call& call, CUuuid* uuid, int device) {
  std::memcpy(call.deref(uuid, "uuid").bytes, &call.device_at(device).profile.uuid, sizeof *uuid);
}

void get_total_memory(Call& call, size_t* bytes, int device) {
  call.deref(bytes, "bytes") = call.device_at(device).profile.memory_bytes;
}

/// Those that the runtime has no number for. The rest of them are for features that warpsan does not offer, such as
/// multicast and shareable handles, and are 0 so that programs go without.
int driver_attribute(const device::Profile& profile, int attribute) {
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_CAN_TEX2D_GATHER:
    case CU_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS:
    case CU_DEVICE_ATTRIBUTE_CAN_USE_STREAM_WAIT_VALUE_NOR:
    case CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED:
      return 1;
    case CU_DEVICE_ATTRIBUTE_TENSOR_MAP_ACCESS_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_UNIFIED_FUNCTION_POINTERS:
      return profile.attribute("ClusterLaunch");
    default:
      return 0;
  }
}

void get_attribute(Call& call, int* value, CUdevice_attribute attribute, int ordinal) {
  const runtime::Device& device = call.device_at(ordinal);
  int& result = call.deref(value, "pi");
  if (attribute <= 0 || attribute >= CU_DEVICE_ATTRIBUTE_MAX) {
    // Frameworks list all that their own headers have.
    call.fail(cudaErrorInvalidValue, findings::FailedCall{.argument = "attrib", .value = attribute, .is_probe = true});
  }
  result = device_attribute(device, attribute).value_or(driver_attribute(device.profile, attribute));
}

void get_capability(Call& call, int* major, int* minor, int device) {
  get_attribute(call, major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
  get_attribute(call, minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
}

void get_properties(Call& call, CUdevprop* properties, int device) {
  const auto of = [&profile = call.device_at(device).profile](const char* name) { return profile.attribute(name); };
  call.deref(properties, "prop") = {.maxThreadsPerBlock = of("MaxThreadsPerBlock"),
                                    .maxThreadsDim = {of("MaxBlockDimX"), of("MaxBlockDimY"), of("MaxBlockDimZ")},
                                    .maxGridSize = {of("MaxGridDimX"), of("MaxGridDimY"), of("MaxGridDimZ")},
                                    .sharedMemPerBlock = of("MaxSharedMemoryPerBlock"),
                                    .totalConstantMemory = of("TotalConstantMemory"),
                                    .SIMDWidth = of("WarpSize"),
                                    .memPitch = of("MaxPitch"),
                                    .regsPerBlock = of("MaxRegistersPerBlock"),
                                    .clockRate = of("ClockRate"),
                                    .textureAlign = of("TextureAlignment")};
}

}  // namespace

EntryPoints device_entry_points() {
  return {
      own<initialize>("cuInit").at_any_time(),
      own<get_device>("cuDeviceGet"),
      own<get_name>("cuDeviceGetName"),
      own<get_uuid>("cuDeviceGetUuid").in_all_forms(),
      own<get_total_memory>("cuDeviceTotalMem_v2"),
      own<get_attribute>("cuDeviceGetAttribute"),
      own<get_capability>("cuDeviceComputeCapability"),
      own<get_properties>("cuDeviceGetProperties"),
      twin("cuDeviceGetCount", "cudaGetDeviceCount"),
      twin("cuDeviceGetByPCIBusId"),
      twin("cuDeviceGetPCIBusId"),
      twin("cuDeviceCanAccessPeer"),
      twin("cuDeviceGetP2PAttribute"),
      twin("cuDeviceGetHostAtomicCapabilities"),
      twin("cuDeviceRegisterAsyncNotification"),
      twin("cuDeviceUnregisterAsyncNotification"),
      twin("cuFlushGPUDirectRDMAWrites", "cudaDeviceFlushGPUDirectRDMAWrites").in_context(),
      twin("cuProfilerStart").in_context(),
      twin("cuProfilerStop").in_context(),
  };
}

}  // namespace warpsan::driver
