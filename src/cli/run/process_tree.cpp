#include "cli/run/process_tree.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <map>
#include <sstream>

#include "cli/failure.h"
#include "support/argv.h"
#include "support/files.h"

namespace warpsan::cli {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr Seconds kTimeToTidyUp = 500ms;
/// How the process that stays behind passes a signal on, and how its death arrives. Unlike others, these are queued.
const int kPassedOn = SIGRTMIN, kOrphaned = SIGRTMIN + 1;

/// Blocks the signals that `wait` takes, for good, and remembers the mask that programs should start with.
struct Signals {
  sigset_t watched{}, original{};

  Signals() {
    std::signal(SIGCHLD, SIG_DFL);
    for (const int signal : {SIGCHLD, kPassedOn, kOrphaned}) sigaddset(&watched, signal);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
      struct sigaction action{};
      sigaction(signal, nullptr, &action);
      if (action.sa_handler != SIG_IGN) sigaddset(&watched, signal);
    }
    sigprocmask(SIG_BLOCK, &watched, &original);
  }

  /// The next watched signal, or -1 after `limit`.
  int take(Seconds limit) {
    const int64_t nanoseconds =
        std::max<int64_t>(0, std::chrono::duration_cast<std::chrono::nanoseconds>(limit).count());
    const timespec time{nanoseconds / std::nano::den, nanoseconds % std::nano::den};
    siginfo_t info{};
    const int signal = sigtimedwait(&watched, &info, &time);
    if (signal < 0 || signal == SIGCHLD || signal == kOrphaned) return signal;
    // A terminal's Ctrl-C arrives both ways, and must count once.
    if (signal == kPassedOn) return ++passed_on > direct ? info.si_value.sival_int : -1;
    return ++direct > passed_on ? signal : -1;
  }

  unsigned direct = 0, passed_on = 0;
};

Signals& signals() {
  static Signals instance;
  return instance;
}

std::vector<pid_t> descendants() {
  std::multimap<pid_t, pid_t> children;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const std::string stat = contents_of_file(entry.path() / "stat");  // "PID (NAME) STATE PARENT ..."
    char state = 0;
    pid_t parent = 0;
    if (stat.rfind(')') != std::string::npos && stat.find(kSweeperName) == std::string::npos &&
        std::istringstream(stat.substr(stat.rfind(')') + 1)) >> state >> parent) {
      children.emplace(parent, std::stoi(stat));
    }
  }
  std::vector<pid_t> found = {getpid()};
  for (size_t i = 0; i < found.size(); ++i) {
    for (auto [child, end] = children.equal_range(found[i]); child != end; ++child) found.push_back(child->second);
  }
  found.erase(found.begin());
  return found;
}

[[noreturn]] void become(const std::filesystem::path& program, std::vector<std::string> words, int error_pipe) {
  std::vector<char*> arguments = argv_of(words);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  sigprocmask(SIG_SETMASK, &signals().original, nullptr);
  execv(program.c_str(), arguments.data());
  const int error = errno;
  _exit(static_cast<int>(write(error_pipe, &error, sizeof error)));
}

const char* reason_for(int exec_error) {
  if (exec_error == ENOEXEC) return "it is neither a Linux program nor a script that starts with #!";
  if (exec_error == ENOENT) return "the interpreter that it names does not exist (does its #! line end in CRLF?)";
  return std::strerror(exec_error);
}

/// Returns the child's wait status.
int pass_signals_on(pid_t child) {
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    const int signal = sigwaitinfo(&signals().watched, nullptr);
    if (signal > 0 && signal != SIGCHLD) sigqueue(child, kPassedOn, {.sival_int = signal});
  }
  return status;
}

/// A process may fork while its parent is killed, and one of another user cannot be killed at all.
void kill_descendants(const std::function<bool()>& reap) {
  for (bool killed = true; killed && reap(); signals().take(10ms)) {
    killed = false;
    for (const pid_t process : descendants()) killed |= kill(process, SIGKILL) == 0;
  }
}

}  // namespace

void survive_being_killed() {
  signals();
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const pid_t parent = getpid(), child = fork();
  if (child < 0) throw Failure("cannot start a process: {}", std::strerror(errno));
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, kOrphaned);
    if (getppid() != parent) raise(kOrphaned);
    return;
  }
  const int status = pass_signals_on(child);
  if (WIFEXITED(status)) _exit(WEXITSTATUS(status));
  kill_descendants([] { return waitpid(-1, nullptr, WNOHANG) >= 0; });
  _exit(128 + WTERMSIG(status));
}

ProcessTree::ProcessTree(const std::filesystem::path& program, const std::vector<std::string>& words,
                         const std::function<void()>& prepare) {
  signals();
  prctl(PR_SET_CHILD_SUBREAPER, 1);  // Orphans become our children, and so stay in the tree.
  std::array<int, 2> error_pipe{};
  program_ = pipe2(error_pipe.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (program_ < 0) throw Failure("cannot start a process: {}", std::strerror(errno));
  if (program_ == 0) {
    prepare();
    become(program, words, error_pipe[1]);
  }
  close(error_pipe[1]);
  int error = 0;
  const bool failed = read(error_pipe[0], &error, sizeof error) > 0;
  close(error_pipe[0]);
  if (failed) throw Failure("cannot run `{}`: {}", words.front(), reason_for(error));
}

bool ProcessTree::reap() {
  int status = 0;
  pid_t child = 0;
  while ((child = waitpid(-1, &status, WNOHANG)) > 0) {
    if (child != program_) continue;
    ending_ = WIFEXITED(status) ? Ending{Ending::Cause::exit, WEXITSTATUS(status)}
                                : Ending{Ending::Cause::signal, WTERMSIG(status)};
  }
  return child == 0;
}

std::optional<Ending> ProcessTree::wait(Seconds limit) {
  const auto deadline = Clock::now() + limit;
  do {
    const int signal = signals().take(deadline - Clock::now());
    if (signal > 0 && signal != SIGCHLD) return Ending{Ending::Cause::interrupt, signal};
    const bool children_left = reap();
    const auto in_our_session = [](pid_t process) { return getsid(process) == getsid(0); };
    if (ending_ && (!children_left || std::ranges::none_of(descendants(), in_our_session))) return ending_;
  } while (Clock::now() < deadline);
  return std::nullopt;
}

void ProcessTree::send(int signal) {
  for (const pid_t process : descendants()) kill(process, signal);
}

int ProcessTree::signal_descriptor() {
  static const int kDescriptor = signalfd(-1, &signals().watched, SFD_CLOEXEC | SFD_NONBLOCK);
  return kDescriptor;
}

void ProcessTree::stop() {
  send(SIGTERM);
  for (const auto deadline = Clock::now() + kTimeToTidyUp;
       reap() && !descendants().empty() && Clock::now() < deadline;) {
    signals().take(deadline - Clock::now());
  }
  kill_descendants([this] { return reap(); });
}

}  // namespace warpsan::cli
