// Answers the launcher's requests during one stop.
#pragma once

#include <vector>

#include "debuggee/agent.h"

namespace warpsan::debuggee {

class Answers {
 public:
  /// The inspection is null in host code.
  Answers(Agent& agent, Inspection* inspection) : agent_(agent), inspection_(inspection) {}

  remote::Reply to(const remote::Request& request);
  bool has_resumed() const { return has_resumed_; }

 private:
  struct Parent {
    values::Value value;
    remote::Focus focus;
  };

  remote::Done answer(const remote::Resume& request);
  findings::DeviceSite answer(const remote::Backtrace& request);
  std::vector<remote::BlockRange> answer(const remote::ListBlocks& request);
  std::vector<remote::LaneGroup> answer(const remote::ListLanes& request);
  std::vector<remote::Variable> answer(const remote::ListVariables& request);
  std::vector<remote::Variable> answer(const remote::ListChildren& request);
  remote::Variable answer(const remote::Evaluate& request) { return evaluate(request, false); }
  remote::Variable answer(const remote::EvaluateAndKeep& request) { return evaluate(request, true); }
  std::vector<remote::LaneValues> answer(const remote::EvaluateInLanes& request);
  std::string answer(const remote::Examine& request);
  std::string answer(const remote::NameType& request);
  std::string answer(const remote::DefineType& request);
  std::string answer(const remote::Disassemble& request);
  std::vector<std::string> answer(const remote::Complete& request);
  remote::History answer(const remote::WhoWrote& request);
  std::string answer(const remote::AddWatch& request);

  Inspection& inspection() const;
  ThreadView view_of(const remote::Focus& focus) const;
  remote::Variable evaluate(const remote::Question& question, bool keeps);
  std::vector<remote::Variable> describe(const std::vector<values::NamedValue>& values, const remote::Focus& focus);

  Agent& agent_;
  Inspection* inspection_;
  std::vector<Parent> parents_;  ///< By handle, from 1.
  bool has_resumed_ = false;
};

}  // namespace warpsan::debuggee
