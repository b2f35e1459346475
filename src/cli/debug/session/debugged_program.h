// One run of the program, and the links to its processes.
#pragma once

#include <atomic>
#include <list>
#include <string>
#include <variant>
#include <vector>

#include "cli/debug/session.h"
#include "cli/run/test_judge.h"
#include "findings/transport/desk.h"
#include "findings/transport/local_socket.h"
#include "findings/transport/memory_file.h"
#include "remote/link.h"

namespace warpsan::cli::debug {

class DebuggedProgram {
 public:
  /// It was interrupted outside any kernel, and has been sent SIGSTOP.
  struct Frozen {};

  /// Throws Failure.
  DebuggedProgram(const Target& target, const RunSettings& settings, const std::vector<std::string>& arguments,
                  Streams streams);
  /// Kills it.
  ~DebuggedProgram();
  DebuggedProgram(const DebuggedProgram&) = delete;
  DebuggedProgram& operator=(const DebuggedProgram&) = delete;

  /// Lets it run until a process has something to say. SIGINT sets `is_interrupted`, which then stops it.
  std::variant<remote::Event, Ending, Frozen> wait(std::atomic<bool>& is_interrupted);
  /// That of the process which spoke last. Null if it is frozen.
  const remote::Link* speaker() const { return speaker_; }
  void announce_plan(uint64_t version) { signals_->plan_version = version; }
  /// It has stopped, for whatever reason.
  void cancel_interrupt();

  const findings::Inbox& inbox() const { return inbox_; }

 private:
  ProcessTree start(const Target& target, const RunSettings& settings, const std::vector<std::string>& arguments,
                    Streams streams);
  std::optional<remote::Event> listen();

  findings::Inbox inbox_;
  findings::MemoryFile signals_file_{sizeof(remote::Signals)};
  remote::Signals* signals_;
  findings::LocalSocket socket_{remote::kSocketVariable};
  TestJudge judge_;
  findings::Desk desk_;
  ProcessTree tree_;
  std::list<remote::Link> links_;
  const remote::Link* speaker_ = nullptr;
  bool is_frozen_ = false, has_ended_ = false;
  std::optional<std::chrono::steady_clock::time_point> repeated_at_;
};

}  // namespace warpsan::cli::debug
