#include "jit/hidden_process.h"

#include <sched.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <stdexcept>
#include <vector>

#include "findings/options.h"
#include "support/environment.h"
#include "support/signals.h"

/// glibc's other name for clone. ThreadSanitizer, which the program may be built with, takes each `clone` for a fork.
extern "C" pid_t clone_unseen(int (*body)(void*), void* stack, int flags, void* argument, ...) asm("__clone");

namespace warpsan::jit {
namespace {

constexpr size_t kStackBytes = 256 << 10;

struct Job {
  std::array<char*, 2> arguments;
  std::array<char*, 3> environment;
  std::string_view input;
  bool succeeded = false;
  void* answer = MAP_FAILED;  ///< The standard output, or after a failure the standard error.
  size_t answer_bytes = 0;
};

/// Linux signals a parent for every child that has called exec, and this go-between never does. It shares the program's
/// memory but has its own descriptors, so the program can close or reuse any meanwhile.
int go_between(void* argument) {
  Job& job = *static_cast<Job*>(argument);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  sysv_signal(SIGCHLD, SIG_DFL);
  closefrom(0);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (memfd_create("warpsan", 0) != stream) return 0;
  }
  pid_t child = 0;
  int status = 0;
  job.succeeded =
      pwrite(STDIN_FILENO, job.input.data(), job.input.size(), 0) == std::ssize(job.input) &&
      posix_spawn(&child, job.arguments[0], nullptr, nullptr, job.arguments.data(), job.environment.data()) == 0 &&
      waitpid(child, &status, 0) == child && status == 0;
  const int stream = job.succeeded ? STDOUT_FILENO : STDERR_FILENO;
  job.answer_bytes = lseek(stream, 0, SEEK_END);
  job.answer = mmap(nullptr, job.answer_bytes, PROT_READ, MAP_PRIVATE, stream, 0);
  return 0;
}

}  // namespace

std::string run_hidden(const std::string& program, std::string_view input) {
  std::string path = program;
  std::string libraries = std::string("LD_LIBRARY_PATH=").append(variable("LD_LIBRARY_PATH"));
  std::string unchecked = std::string(findings::kChannelVariable) + "=";
  Job job{{path.data()}, {libraries.data(), unchecked.data()}, input};
  std::vector<std::byte> stack(kStackBytes);
  // The program's signal handlers must not run in the go-between, and a debugger need not know of it.
  const SignalsBlocked blocked;
  const pid_t process =
      clone_unseen(go_between, stack.data() + stack.size(), CLONE_VM | CLONE_VFORK | CLONE_UNTRACED, &job);
  if (process != -1) waitpid(process, nullptr, __WCLONE);
  if (job.answer == MAP_FAILED) throw std::runtime_error(program + " failed");
  std::string answer(static_cast<const char*>(job.answer), job.answer_bytes);
  munmap(job.answer, job.answer_bytes);
  if (!job.succeeded) throw std::runtime_error(answer.substr(0, answer.find('\n')));
  return answer;
}

}  // namespace warpsan::jit
