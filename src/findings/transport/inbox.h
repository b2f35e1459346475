// The launcher's end of the channel.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "findings/finding.h"
#include "findings/messages.h"
#include "findings/transport/memory_file.h"
#include "findings/transport/shared_log.h"

namespace warpsan::findings {

/// All that the processes of a run have sent, in the order in which it first came.
struct Transcript {
  template <typename Message>
  struct Counted {
    Message message;
    uint64_t times = 1;
  };

  std::map<FindingId, Counted<Finding>> findings;
  std::map<StackId, HostStack> stacks;
  std::vector<Counted<Consequence>> consequences;
  std::map<ScopeId, Scope> scopes;
  std::vector<Counted<Sighting>> sightings;
  std::vector<std::string> notes;
  Platform platform;
  bool attached = false, used = false;
  uint64_t launches = 0;
  uint64_t gpu_launches = 0;
  uint64_t lost_messages = 0;  ///< Sent after the log was full.
  ScopeId only_scope = 0;      ///< From `read_scope`. The scopes before it are those around it, and are still open.
};

/// How far a launch has got.
struct Progress {
  uint64_t launch = 0;  ///< Its number in the run.
  std::string kernel;   ///< Mangled.
  uint64_t block = 0, blocks = 0;
};

class Inbox {
 public:
  /// Throws std::system_error.
  Inbox();

  /// What a Channel connects to, and the value for kChannelVariable.
  std::string address() const { return file_.address(); }

  Transcript read() const;
  /// Only what has happened in one scope. Stacks go to `stacks`, so that each is decoded once for all scopes.
  Transcript read_scope(ScopeId scope, std::map<StackId, HostStack>& stacks) const;
  /// One that a process has named, while the run goes on.
  HostStack stack(StackId id) const;
  bool has_findings() const { return log_.counters().findings > 0; }
  bool launch_is_running() const { return log_.counters().running_launches > 0; }
  Progress progress() const;
  std::atomic<bool>& progress_is_shown() { return log_.counters().progress_is_shown; }
  void request_stop() { log_.counters().stop_requested = true; }

 private:
  MemoryFile file_;
  SharedLog log_;
};

}  // namespace warpsan::findings
