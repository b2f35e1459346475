#include "gpu/call.h"

#include <mutex>

#include "gpu/process.h"
#include "runtime/host/python_lines.h"
#include "runtime/host/stack_cache.h"

namespace warpsan::gpu {

findings::Origin Call::origin() const {
  static std::mutex mutex;
  static auto& stacks = *new runtime::StackCache(process().channel);
  const std::scoped_lock lock(mutex);
  return {outermost, runtime::with_python_lines(process().channel, stacks.current().id)};
}

findings::Origin Call::full_origin() const {
  const runtime::PythonLines lines(outermost);
  return origin();
}

}  // namespace warpsan::gpu
