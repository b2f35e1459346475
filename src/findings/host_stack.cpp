#include "findings/host_stack.h"

#include <dlfcn.h>
#include <link.h>
#include <unwind.h>

#include <filesystem>
#include <span>
#include <system_error>

namespace warpsan::findings {
namespace {

std::string path_of(const link_map& module) {
  const bool is_executable = module.l_name[0] == '\0';
  std::error_code missing;
  const std::filesystem::path path =
      std::filesystem::canonical(is_executable ? "/proc/self/exe" : module.l_name, missing);
  return missing ? module.l_name : path.string();
}

}  // namespace

RawStack RawStack::capture() {
  RawStack result;
  const auto add_frame = [](_Unwind_Context* frame, void* argument) {
    auto& stack = *static_cast<RawStack*>(argument);
    int interrupted = 0;
    const uintptr_t address = _Unwind_GetIPInfo(frame, &interrupted);
    if (address == 0) return _URC_END_OF_STACK;
    // A return address may already belong to the next line; the address of a fault is exact.
    stack.addresses_[stack.depth_++] = interrupted != 0 ? address : address - 1;
    return stack.depth_ < kMaxDepth ? _URC_NO_REASON : _URC_END_OF_STACK;
  };
  _Unwind_Backtrace(add_frame, &result);
  return result;
}

HostStack RawStack::by_module() const {
  HostStack frames;
  for (const uintptr_t address : std::span(addresses_).first(depth_)) {
    dl_find_object found{};
    if (_dl_find_object(reinterpret_cast<void*>(address), &found) != 0) continue;
    frames.push_back({path_of(*found.dlfo_link_map), address - found.dlfo_link_map->l_addr});
  }
  return frames;
}

}  // namespace warpsan::findings
