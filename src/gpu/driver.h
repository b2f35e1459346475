// Calls of the real driver, by the names that it exports. They are the same for every toolkit, which cuda.h's are not.
#pragma once

#include <cuda.h>
#include <dlfcn.h>

#include <string>

#include "support/call_name.h"

namespace warpsan::gpu {

/// Each argument must have the very type that the function takes.
template <CallName kName, typename... Arguments>
CUresult driver(Arguments... arguments) {
  static void* const function = dlsym(dlopen("libcuda.so.1", RTLD_LAZY), kName.text);
  return function != nullptr ? reinterpret_cast<CUresult (*)(Arguments...)>(function)(arguments...)
                             : CUDA_ERROR_NOT_SUPPORTED;
}

/// Of the current context. Both are 0 or empty if there is none.
int device_attribute(CUdevice_attribute attribute);
std::string device_name();
int device_ordinal();

}  // namespace warpsan::gpu
