#pragma once

#include <dlfcn.h>

#include "support/call_name.h"

namespace warpsan::preload {

/// The function that this library's of the same name hides.
template <CallName Function>
void* next_function() {
  static void* const kNext = dlsym(RTLD_NEXT, Function.text);
  return kNext;
}

template <CallName Function, typename Result, typename... Arguments>
Result call_next(Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(next_function<Function>())(arguments...);
}

}  // namespace warpsan::preload
