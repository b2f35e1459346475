#include "runtime/host/startup.h"

#include <dlfcn.h>
#include <sys/auxv.h>
#include <unwind.h>

#include <algorithm>
#include <vector>

namespace warpsan::runtime {
namespace {

/// The start of the executable or library that holds the address; null if none does.
const void* module_of(const void* address) {
  dl_find_object found;
  return _dl_find_object(const_cast<void*>(address), &found) == 0 ? found.dlfo_map_start : nullptr;
}

/// Innermost first.
std::vector<const void*> functions_on_stack() {
  std::vector<const void*> functions;
  const auto add_frame = [](_Unwind_Context* frame, void* argument) {
    const auto* function = reinterpret_cast<const void*>(_Unwind_GetRegionStart(frame));
    static_cast<std::vector<const void*>*>(argument)->push_back(function);
    return _URC_NO_REASON;
  };
  _Unwind_Backtrace(add_frame, &functions);
  return functions;
}

/// The loader calls a library's constructors. The executable's are called straight from __libc_start_main, which
/// calls main through a helper.
bool is_running_constructors() {
  const auto* loader = reinterpret_cast<const void*>(getauxval(AT_BASE));
  const void* start_main = dlsym(RTLD_NEXT, "__libc_start_main");
  const auto calls_constructor = [&](const void* callee, const void* caller) {
    return module_of(caller) == loader || (caller == start_main && module_of(callee) != module_of(caller));
  };
  const std::vector<const void*> functions = functions_on_stack();
  return std::ranges::adjacent_find(functions, calls_constructor) != functions.end();
}

}  // namespace

bool may_yet_be_registered(const void* host_symbol) {
  return module_of(host_symbol) != nullptr && is_running_constructors();
}

}  // namespace warpsan::runtime
