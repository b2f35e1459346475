// The part of CUPTI's callback API that warpsan uses. It is declared here, so that a build needs none of CUPTI.
#pragma once

#include <cuda.h>

#include <cstdint>
#include <string>

namespace warpsan::gpu {

enum class Domain : uint32_t { driver = 1, runtime = 2 };  // NOLINT(performance-enum-size): CUpti_CallbackDomain

/// The start of CUpti_CallbackData.
struct CallbackData {
  uint32_t is_exit;
  const char* function;
  const void* arguments;  ///< A struct with a member for each.
  void* result;
  const char* symbol;  ///< Of the kernel, in a launch.
  CUcontext context;
};

using Callback = void (*)(void* user, Domain domain, uint32_t id, const CallbackData* data);

/// For every call of both APIs. Gives what went wrong, or nothing.
std::string subscribe(const std::string& library, Callback callback);

}  // namespace warpsan::gpu
