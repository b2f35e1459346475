#include "gpu/driver.h"

#include <array>

namespace warpsan::gpu {

int device_ordinal() {
  CUdevice device = 0;
  driver<"cuCtxGetDevice">(&device);
  return device;
}

int device_attribute(CUdevice_attribute attribute) {
  int value = 0;
  driver<"cuDeviceGetAttribute">(&value, attribute, device_ordinal());
  return value;
}

std::string device_name() {
  std::array<char, 256> name{};
  driver<"cuDeviceGetName">(name.data(), static_cast<int>(name.size() - 1), device_ordinal());
  return name.data();
}

}  // namespace warpsan::gpu
