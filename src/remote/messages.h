// What a debugged process and the launcher say to each other. Each message is answered before the next is sent.
//
// While the process runs, it sends events. After `Stopped`, the launcher sends requests, until a `Resume` succeeds.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "findings/finding.h"
#include "remote/outline.h"
#include "remote/state.h"

namespace warpsan::remote {

inline constexpr const char* kSocketVariable = "WARPSAN_DEBUGGER";
inline constexpr const char* kSignalsVariable = "WARPSAN_DEBUGGER_SIGNALS";

/// In memory that the launcher shares, for what cannot wait for an event.
struct Signals {
  std::atomic<bool> interrupt;  ///< Whoever acts on it clears it.
  std::atomic<uint64_t> plan_version;
};

struct SourceLine {
  std::string file;
  uint32_t line = 0;

  bool operator==(const SourceLine&) const = default;
  void serialize(auto& archive) { archive(file, line); }
};

/// A watch point has no lines and no functions.
struct Trigger {
  unsigned number = 0;
  bool is_enabled = true;
  std::vector<SourceLine> lines;
  std::vector<std::string> functions;  ///< Mangled.
  std::string condition;
  std::optional<Dim3> block, thread;

  void serialize(auto& archive) { archive(number, is_enabled, lines, functions, condition, block, thread); }
};

struct Plan {
  uint64_t version = 0;
  std::vector<Trigger> triggers;
  unsigned last_number = 0;  ///< That any trigger has had.
  bool stops_in_next_kernel = false;

  void serialize(auto& archive) { archive(version, triggers, last_number, stops_in_next_kernel); }
};

// Events

struct WantsPlan {
  using Answer = Plan;
  void serialize(auto& /*archive*/) {}
};

/// Before a kernel's first launch.
struct NewKernel {
  using Answer = std::vector<uint32_t>;  ///< Which of the functions are not the user's own.
  std::vector<FunctionOutline> functions;

  void serialize(auto& archive) { archive(functions); }
};

struct Hit {
  using Answer = bool;  ///< Whether to stop.
  unsigned trigger = 0;

  void serialize(auto& archive) { archive(trigger); }
};

struct Found {
  using Answer = bool;  ///< Whether to stop.
  findings::Finding finding;

  void serialize(auto& archive) { archive(finding); }
};

struct Stopped {
  Reason reason = Reason::step;
  std::optional<Focus> focus;
  LaneMask lanes = 0;
  std::optional<findings::LaunchInfo> launch;
  uint64_t launch_number = 0;
  bool is_replay = false;
  findings::StackId host_stack = 0;  ///< In host code.
  unsigned trigger = 0;
  std::string element, old_value, value;
  std::vector<std::string> remarks;
  std::optional<findings::Finding> finding;
  std::vector<unsigned> ended_watches;

  void serialize(auto& archive) {
    archive(reason, focus, lanes, launch, launch_number, is_replay, host_stack, trigger, element, old_value, value,
            remarks, finding, ended_watches);
  }
};

using Event = std::variant<WantsPlan, NewKernel, Hit, Found, Stopped>;

// Requests

struct Done {
  void serialize(auto& /*archive*/) {}
};

struct Resume {
  using Answer = Done;
  Motion motion = Motion::proceed;
  Focus focus;

  void serialize(auto& archive) { archive(motion, focus); }
};

struct Backtrace {
  using Answer = findings::DeviceSite;
  ThreadId thread;

  void serialize(auto& archive) { archive(thread); }
};

struct ListBlocks {
  using Answer = std::vector<BlockRange>;
  void serialize(auto& /*archive*/) {}
};

struct ListLanes {
  using Answer = std::vector<LaneGroup>;
  Dim3 block;

  void serialize(auto& archive) { archive(block); }
};

struct ListVariables {
  using Answer = std::vector<Variable>;
  VariableKind kind = VariableKind::locals;
  Focus focus;

  void serialize(auto& archive) { archive(kind, focus); }
};

struct ListChildren {
  using Answer = std::vector<Variable>;
  uint32_t handle = 0;
  uint64_t first = 0, count = 0;

  void serialize(auto& archive) { archive(handle, first, count); }
};

/// What the requests about an expression have in common.
struct Question {
  std::string text;
  Focus focus;

  void serialize(auto& archive) { archive(text, focus); }
};

struct Evaluate : Question {
  using Answer = Variable;
};
struct EvaluateAndKeep : Question {
  using Answer = Variable;
};
struct NameType : Question {
  using Answer = std::string;
};
struct EvaluateInLanes : Question {
  using Answer = std::vector<LaneValues>;
};
struct Examine : Question {
  using Answer = std::string;
};
struct DefineType : Question {
  using Answer = std::string;
};
struct Disassemble : Question {
  using Answer = std::string;
};
struct Complete : Question {
  using Answer = std::vector<std::string>;
};
struct WhoWrote : Question {
  using Answer = History;
};

struct AddWatch {
  using Answer = std::string;  ///< What it is on: "256 bytes of shared memory".
  Question what;
  unsigned number = 0;
  Watched watched = Watched::writes;

  void serialize(auto& archive) { archive(what, number, watched); }
};

using Request =
    std::variant<Resume, Backtrace, ListBlocks, ListLanes, ListVariables, ListChildren, Evaluate, EvaluateAndKeep,
                 EvaluateInLanes, Examine, NameType, DefineType, Disassemble, Complete, WhoWrote, AddWatch>;

/// To an event or a request.
struct Reply {
  std::string error;  ///< A sentence for the user; or empty.
  std::variant<Done, Plan, bool, std::string, std::vector<std::string>, std::vector<uint32_t>, findings::DeviceSite,
               std::vector<BlockRange>, std::vector<LaneGroup>, Variable, std::vector<Variable>,
               std::vector<LaneValues>, History>
      answer;

  void serialize(auto& archive) { archive(error, answer); }
};

}  // namespace warpsan::remote
