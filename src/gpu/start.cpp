// What the library exports, and how it starts and ends.
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "gpu/allocations.h"
#include "gpu/dispatch.h"
#include "gpu/launches.h"
#include "preload/jit/wrapping.h"
#include "preload/modules.h"

namespace warpsan::gpu {
namespace {

void wrap_compilers() {
  for (const preload::Module& module : preload::new_modules()) {
    preload::wrap_nvrtc(module);
    preload::wrap_jit_link(module);
  }
}

[[gnu::constructor]] void start() {
  wrap_compilers();
  attach();
  // Registered before main, so it runs after every destructor of the program and its libraries.
  on_exit(
      [](int /*status*/, void*) {
        finish_launches();
        report_leaks();
      },
      nullptr);
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

/// As in libwarpsan.so: each library calls it just before its constructors.
void on_module_start() asm("__gmon_start__");
void on_module_start() {
  const int program_errno = errno;
  wrap_compilers();
  errno = program_errno;
}

/// The driver calls this as it starts, which a library's constructor can make it do before ours has run.
int on_driver_start() asm("InitializeInjection");
int on_driver_start() {
  preload::construct_this_library();
  attach();
  return 1;
}
}
#pragma GCC visibility pop

}  // namespace warpsan::gpu
