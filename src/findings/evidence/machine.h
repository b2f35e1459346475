// What the modelled machine cannot do, though another could.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "findings/evidence/host.h"
#include "findings/places.h"

namespace warpsan::findings {

/// Versions of CUDA are as its API gives them: 12040 for 12.4.
struct UnfitMachine {
  enum class Problem : uint8_t {
    driver_before_runtime,
    driver_before_ptx,  ///< `subject` is the PTX's target.
    driver_before_gpu,
    driver_after_gpu,
    missing_feature,  ///< `subject` is the device attribute that is 0.
  };

  HostCall call;
  Problem problem = Problem::driver_before_runtime;
  std::string subject;
  std::string device, generation;
  unsigned capability = 0;
  std::string driver;
  int driver_cuda = 0;
  std::string needed_driver;  ///< The oldest that would do.
  int needed_cuda = 0;        ///< Of the runtime, or the first with this PTX or this GPU.
  unsigned last_driver = 0;   ///< For this GPU, if that rules out a newer one; else 0.
  bool is_windows = false;

  void serialize(auto& archive) {
    archive(call, problem, subject, device, generation, capability, driver, driver_cuda, needed_driver, needed_cuda,
            last_driver, is_windows);
  }
};

/// The host uses managed memory while a device that needs it all to itself may be running a kernel.
struct BusyManagedAccess {
  StackId stack = 0;
  bool is_write = false;
  Object object;
  int64_t offset = 0;
  Origin launch;
  std::string kernel;  ///< Mangled; empty for a library's.
  std::string device;
  bool is_windows = false;
  bool is_attached = false;  ///< To the kernel's stream.

  void serialize(auto& archive) {
    archive(stack, is_write, object, offset, launch, kernel, device, is_windows, is_attached);
  }
};

}  // namespace warpsan::findings
