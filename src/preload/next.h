#pragma once

#include <dlfcn.h>

#include "support/call_name.h"

namespace warpsan::preload {

/// Calls the function that this library's of the same name hides.
template <CallName Function, typename Result, typename... Arguments>
Result call_next(Arguments... arguments) {
  static const auto next = reinterpret_cast<Result (*)(Arguments...)>(dlsym(RTLD_NEXT, Function.text));
  return next(arguments...);
}

}  // namespace warpsan::preload
