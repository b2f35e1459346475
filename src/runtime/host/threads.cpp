#include "runtime/host/threads.h"

#include <pthread.h>
#include <sys/syscall.h>

#include <array>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <string>
#include <utility>

#include "engine/run/thread_pool.h"

namespace warpsan::runtime {
namespace {

/// proc_pid_syscall(5): the number of the call that a thread is blocked in, and its arguments; or else "running".
bool waits_without_limit(const std::filesystem::path& thread) {
  constexpr size_t kTimeout = 3;
  std::ifstream file(thread / "syscall");
  long number = 0;
  std::array<uint64_t, kTimeout + 1> arguments{};
  file >> number >> std::hex;
  for (uint64_t& argument : arguments) file >> argument;
  return file && number == SYS_futex && arguments[kTimeout] == 0;
}

bool is_warpsans(const std::filesystem::path& thread) {
  std::string name;
  std::ifstream(thread / "comm") >> name;
  return name == engine::kThreadName;
}

struct EndedThreads {
  std::mutex mutex;
  std::vector<uint64_t> numbers;
};

EndedThreads& ended_threads() {
  static auto& ended = *new EndedThreads;
  return ended;
}

}  // namespace

/// A key's destructor runs after those of the thread's own variables, which may still call CUDA.
void announce_end_of_thread(uint64_t number) {
  static const pthread_key_t key = [] {
    pthread_key_t created{};
    pthread_key_create(&created, [](void* value) {
      const std::scoped_lock lock(ended_threads().mutex);
      ended_threads().numbers.push_back(reinterpret_cast<uintptr_t>(value));
    });
    return created;
  }();
  pthread_setspecific(key, reinterpret_cast<void*>(number));
}

std::vector<uint64_t> take_ended_threads() {
  const std::scoped_lock lock(ended_threads().mutex);
  return std::exchange(ended_threads().numbers, {});
}

bool any_thread_can_act() {
  std::error_code error;
  for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task", error)) {
    if (!is_warpsans(thread) && !waits_without_limit(thread)) return true;
  }
  return static_cast<bool>(error);
}

}  // namespace warpsan::runtime
