// What the library exports besides the driver's names. These run in every process that the program starts, and may be
// called before any constructor.
#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>

#include "preload/takeover.h"
#include "runtime/memory/allocations.h"
#include "support/page.h"

namespace {

using Free = void (*)(void*);

constinit std::atomic<Free> next_free = nullptr;
constinit std::atomic<bool> finding_next_free = false;
constinit bool has_started = false;

/// Registered before main, so it runs after every destructor of the program and its libraries.
[[gnu::constructor]] void start() {
  has_started = true;
  warpsan::preload::take_over_runtimes();
  on_exit([](int status, void*) { warpsan::runtime::finish_process(status); }, nullptr);
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

/// Every executable and library calls this profiling hook, if it is defined, just before its constructors. That is the
/// moment between loading and registration which dlopen does not offer.
void on_module_start() asm("__gmon_start__");
void on_module_start() {
  if (!has_started && environ == nullptr) return;  // valgrind's libraries start before even C's.
  const int program_errno = errno;
  warpsan::preload::take_over_runtimes();
  errno = program_errno;
}

#ifndef WARPSAN_THREAD_SANITIZER
/// The program's ThreadSanitizer sees this library's calls of malloc and memcpy, but not the atomics that order them.
const char* thread_suppressions() asm("__tsan_default_suppressions");
const char* thread_suppressions() { return "race:libwarpsan.so\n"; }
#endif

void free_block(void* pointer) asm("free");
void free_block(void* pointer) {
  // All of CUDA's allocations start on a page, and few of malloc's do.
  if (warpsan::runtime::address_of(pointer) % warpsan::kPage == 0 && warpsan::runtime::catch_host_free(pointer)) return;
  warpsan::runtime::check_host_free(pointer);
  // dlsym may itself free a message, which is then left allocated.
  if (next_free == nullptr && !finding_next_free.exchange(true)) {
    next_free = reinterpret_cast<Free>(dlsym(RTLD_NEXT, "free"));
  }
  if (const Free next = next_free) next(pointer);
}
}
#pragma GCC visibility pop
