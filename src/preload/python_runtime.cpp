// What python/frameworks.py calls only on the emulator.
#include "runtime/entry_points.h"
#include "runtime/runtime.h"

namespace warpsan::preload {

/// Null if the runtime has no such function. If `*unsupported_name` is set, it must be the only argument.
extern "C" [[gnu::visibility("default")]] const void* warpsan_python_runtime_function(const char* name, int version,
                                                                                      const char** unsupported_name) {
  runtime::Runtime::instance().version = version;
  const runtime::Replacement replacement = runtime::replacement_for(name, version).value_or(runtime::Replacement{});
  *unsupported_name = replacement.unsupported_name;
  return replacement.function;
}

}  // namespace warpsan::preload
