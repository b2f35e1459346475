#include "cli/run/temporary_folder.h"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <string>

#include "cli/failure.h"
#include "cli/run/process_tree.h"

namespace warpsan::cli {
namespace {

namespace fs = std::filesystem;

/// In a session of its own, this outlives a kill of warpsan's whole process group. The line ends when warpsan does.
[[noreturn]] void sweep_at_the_end(int lifeline, const fs::path& folder) {
  prctl(PR_SET_NAME, kSweeperName);
  setsid();
  send(lifeline, "", 1, MSG_NOSIGNAL);
  dup2(lifeline, STDIN_FILENO);
  closefrom(STDOUT_FILENO);
  for (char nothing = 0; read(STDIN_FILENO, &nothing, 1) < 0 && errno == EINTR;) continue;
  std::error_code ignored;
  fs::remove_all(folder, ignored);
  _exit(0);
}

}  // namespace

TemporaryFolder::TemporaryFolder() {
  std::error_code error;
  std::string name = fs::temp_directory_path(error) / "warpsan-XXXXXX";
  if (error || mkdtemp(name.data()) == nullptr) {
    throw Failure("cannot make a temporary folder; check TMPDIR: {}", error ? error.message() : std::strerror(errno));
  }
  path_ = name;
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
  sweeper_ = fork();
  if (sweeper_ == 0) sweep_at_the_end(ends[0], path_);
  close(ends[0]);
  lifeline_ = ends[1];
  char is_apart = 0;
  TEMP_FAILURE_RETRY(recv(lifeline_, &is_apart, 1, 0));
}

TemporaryFolder::~TemporaryFolder() {
  close(lifeline_);
  if (sweeper_ > 0) waitpid(sweeper_, nullptr, 0);
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace warpsan::cli
