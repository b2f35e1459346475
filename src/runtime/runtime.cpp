#include "runtime/runtime.h"

#include <pthread.h>

#include <cstdio>
#include <cstdlib>

#include "debuggee/execution.h"
#include "device/compatibility.h"
#include "memory/fork_lock.h"
#include "runtime/graphs/graph.h"
#include "runtime/host/faults.h"
#include "runtime/machine.h"
#include "runtime/memory/leaks.h"
#include "runtime/schedule/schedule.h"

namespace warpsan::runtime {
namespace {

std::atomic<Runtime*> created_runtime = nullptr;

void write_and_clear(std::string& text, std::FILE* stream) {
  if (text.empty()) return;
  std::fwrite(text.data(), 1, text.size(), stream);
  text.clear();
}

HostGuard& guard() { return Runtime::instance().schedule->races.guard; }

/// A child that makes no CUDA call still needs these two, to judge what it reads and writes.
void before_fork() {
  memory::address_space_lock().lock();
  guard().before_fork();
}

void after_fork_in_parent() {
  guard().after_fork(false);
  memory::address_space_lock().unlock();
}

void after_fork_in_child() {
  // Only ThreadSanitizer heeds the unlock. glibc knows the owner by a thread id that has changed, so it needs a new
  // lock.
  memory::address_space_lock().unlock();
  std::construct_at(&memory::address_space_lock());
  guard().after_fork(true);
  Runtime& runtime = Runtime::instance();
  std::construct_at(&runtime.mutex);  // The thread that held it does not exist here.
  runtime.forked = runtime.started.has_value();
}

/// On a GPU, a process can end while another of its threads waits for an endless kernel.
bool lock_before_exit(std::recursive_mutex& mutex) {
  constexpr time_t kPatienceSeconds = 3;
  timespec deadline{};
  clock_gettime(CLOCK_REALTIME, &deadline);
  deadline.tv_sec += kPatienceSeconds;
  return pthread_mutex_timedlock(mutex.native_handle(), &deadline) == 0;
}

}  // namespace

ThreadState& this_thread() {
  static constinit thread_local ThreadState state;
  return state;
}

Runtime::Runtime() : schedule(std::make_shared<Schedule>()), graphs(std::make_shared<Graphs>()) {
  channel.mark_attached();
  debuggee::attach();
  pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
  created_runtime = this;
}

Runtime& Runtime::instance() {
  static auto* const runtime = new Runtime;
  return *runtime;
}

Runtime* Runtime::if_created() { return created_runtime; }

void Runtime::schedule_teardown() {
  if (teardown_is_scheduled_.load(std::memory_order_relaxed) || teardown_is_scheduled_.exchange(true)) return;
  channel.mark_used();
  // Unlike atexit, on_exit does not tie the handler to this library, whose own destructors may run early.
  on_exit([](int, void*) { instance().torn_down = true; }, nullptr);
}

void Runtime::start(findings::Origin first_call) {
  install_machine(*this);
  started = std::move(first_call);
  for (const Binary& binary : registry.binaries) describe(binary);
  catch_host_faults();
}

void Runtime::describe(const Binary& binary) {
  if (!started || !binary.is_programs()) return;
  channel.describe({.code_targets = device::target_names(binary.code),
                    .cannot_run_on = device::generations_that_cannot_run(binary.code)});
}

void Runtime::flush_output(Device& device) {
  write_and_clear(device.unflushed_output, stdout);
  write_and_clear(device.unflushed_errors, stderr);
}

void finish_process(int status) {
  Runtime* runtime = Runtime::if_created();
  // A signal handler may call exit in the middle of a CUDA call.
  if (runtime == nullptr || runtime->forked || this_thread().in_call || !lock_before_exit(runtime->mutex)) return;
  std::unique_lock waited_for(runtime->mutex, std::adopt_lock);
  Call call("exit", DefaultStream::legacy);
  waited_for.unlock();
  runtime->schedule->backlog.finish(call);
  runtime->graphs->release_idle_memory(*runtime);
  for (const auto& device : runtime->devices) {
    if (!device->unflushed_output.empty()) {
      runtime->channel.note(
          "the program exited without waiting for a kernel that printed; a GPU may lose that output, so call "
          "`cudaDeviceSynchronize()` first");
    }
    Runtime::flush_output(*device);
  }
  const bool gave_up = status != 0 && runtime->history.has_failure;
  if (!gave_up) report_leaks(*runtime);
}

}  // namespace warpsan::runtime
