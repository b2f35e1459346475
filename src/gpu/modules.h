// The code that the program has loaded, and which of it each kernel's handle stands for.
#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "capture/capture.h"
#include "gpu/call.h"

namespace warpsan::gpu {

/// A module or a library.
class Module {
 public:
  Module(void* handle, bool is_library, const char* image);

  /// For the current device. Throws replay::Obstructed.
  const capture::Code& code();
  /// In the current context; 0 if the driver does not know it.
  uint64_t address_of(const std::string& variable, uint64_t size) const;

 private:
  void* handle_;
  bool is_library_;
  const char* wrapper_ = nullptr;  ///< If it is part of a loaded file, which need not be copied.
  std::string image_;
  capture::Code code_;
};

/// What the kernels of one name share.
struct KernelName {
  std::string symbol;
  std::atomic<uint64_t> launches = 0;
  uint64_t checked_by = 0, kept_by = 0;  ///< A bit for each of the patterns that names it.
};

struct Kernel {
  KernelName* name = nullptr;
  std::shared_ptr<Module> module;  ///< Null if its loading was not seen.
  bool needs_function = false;     ///< The handle is a library's CUkernel, and not a CUfunction.
};

Hooks module_hooks();

/// `symbol` is for a handle that was not seen to be made; it may be null.
Kernel kernel_for(void* handle, const char* symbol);
/// The one that stands for all graphs.
KernelName& name_of_graphs();

}  // namespace warpsan::gpu
