// Runs a command and keeps hold of every process that it starts.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace warpsan::cli {

using Seconds = std::chrono::duration<double>;

struct Ending {
  enum class Cause : uint8_t { exit, signal, interrupt, timeout };

  Cause cause = Cause::exit;
  int number = 0;  ///< The exit status, or the signal that the program or warpsan got.

  /// As a shell gives it.
  int shell_status() const { return cause == Cause::exit ? number : 128 + number; }
};

/// A process that has this name is warpsan's own, and no part of any tree.
inline constexpr const char* kSweeperName = "warpsan-sweep";

/// Goes on in a child process. The caller's stays behind, to pass on signals and to end as the child does. If either is
/// killed, the other stops the tree; and for the child that is an interrupt, so it still writes its report.
/// There must be no other thread yet.
void survive_being_killed();

/// Only one may exist at a time. From the first on, Ctrl-C reaches warpsan only through `wait`.
class ProcessTree {
 public:
  /// `prepare` runs in the new process, before the program. Throws Failure.
  ProcessTree(
      const std::filesystem::path& program, const std::vector<std::string>& words,
      const std::function<void()>& prepare = [] {});

  /// Waits at most `limit` for an interrupt, or for the end of the program and of all that it left running.
  /// Daemons, which start their own session, are not waited for.
  std::optional<Ending> wait(Seconds limit);
  bool program_has_ended() const { return ending_.has_value(); }

  /// To every process of the tree.
  static void send(int signal);
  /// A signalfd for those that `wait` takes, which from now on reach warpsan in no other way.
  static int signal_descriptor();

  /// Ends every process of the tree: politely for a moment, then by force.
  void stop();

 private:
  /// Returns whether any child is left.
  bool reap();

  pid_t program_;
  std::optional<Ending> ending_;
};

}  // namespace warpsan::cli
