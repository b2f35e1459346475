// A stopped program as an editor shows it: threads, their frames, and trees of variables, each known by a number.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/debug/dap/positions.h"
#include "cli/debug/session.h"

namespace warpsan::cli::debug::dap {

class View {
 public:
  static constexpr uint32_t kHostThread = 1;

  View(Session& session, Positions positions) : session_(session), positions_(positions) {}

  /// The numbers of frames and variables end here. Those of threads last.
  void move_to(const Stop& stop);
  /// The lanes of this thread's warp are listed one by one, and the other warps of its block as groups.
  void centre_on(const remote::ThreadId& thread) { centre_ = thread; }

  uint32_t number_of(const std::optional<remote::ThreadId>& thread);
  /// In the frame that the editor shows for it. The host stands for the thread in the centre.
  Focus focus_of_thread(const Json& arguments) const;
  /// With no `frameId`, that of the thread in the centre.
  Focus focus_of_frame(const Json& arguments) const;
  /// Of the variable that `variablesReference` and `name` stand for.
  std::pair<std::string, Focus> expression_of(const Json& arguments) const;

  // Each answers the request of the like name.
  static Json only_the_host();
  Json threads();
  Json stack_trace(const Json& arguments);
  Json scopes(const Json& arguments);
  Json variables(const Json& arguments);
  /// The value is given under `key`.
  Json evaluate(const std::string& expression, const Focus& focus, const char* key);

 private:
  struct Frame {
    Focus focus;
    bool is_on_device = false;
  };

  struct Parent {
    Focus focus;
    std::optional<remote::VariableKind> scope;
    uint32_t handle = 0;
    std::string expression;
    uint64_t children = 0;
  };

  Focus shown_frame(const remote::ThreadId& thread) const;
  static std::string name_of(const remote::ThreadId& thread, const remote::LaneGroup& group, LaneMask lanes);
  Json describe(const remote::Variable& variable, const std::string& expression, const Focus& focus, const char* key);
  static std::string expression_in(const Parent& parent, const std::string& name);

  Session& session_;
  Positions positions_;
  std::optional<findings::LaunchInfo> launch_;
  std::optional<remote::ThreadId> centre_;
  Focus stopped_;
  std::vector<remote::ThreadId> threads_;
  std::map<std::array<uint32_t, 6>, uint32_t> thread_numbers_;
  std::vector<Frame> frames_;
  std::vector<Parent> parents_;
};

}  // namespace warpsan::cli::debug::dap
