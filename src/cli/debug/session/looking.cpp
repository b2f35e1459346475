// Questions to a program that is stopped.
#include <algorithm>

#include "cli/debug/session/state.h"

namespace warpsan::cli::debug {

std::vector<report::Frame> Session::backtrace(const remote::ThreadId& thread) {
  const remote::Stopped& stop = state_->last_stop;
  if (is_alive() && !stop.launch) return place_of(stop.host_stack).frames;
  std::vector<report::Frame> frames;
  for (const findings::DeviceFrame& frame : instruction(thread).frames) frames.push_back(frame_of(frame));
  frames.back().is_launched = true;
  if (stop.launch) std::ranges::copy(place_of(stop.launch->stack).frames, std::back_inserter(frames));
  return frames;
}

findings::DeviceSite Session::instruction(const remote::ThreadId& thread) {
  return state_->ask(remote::Backtrace{thread});
}
std::vector<remote::BlockRange> Session::blocks() { return state_->ask(remote::ListBlocks{}); }
std::vector<remote::LaneGroup> Session::lane_groups(Dim3 block) { return state_->ask(remote::ListLanes{block}); }

remote::Variable Session::evaluate(std::string_view expression, const Focus& focus, bool keeps) {
  const remote::Question question{std::string(expression), focus};
  return keeps ? state_->ask(remote::EvaluateAndKeep{question}) : state_->ask(remote::Evaluate{question});
}

std::vector<remote::Variable> Session::variables(remote::VariableKind kind, const Focus& focus) {
  return state_->ask(remote::ListVariables{kind, focus});
}

std::vector<remote::Variable> Session::children(uint32_t handle, uint64_t first, uint64_t count) {
  return state_->ask(remote::ListChildren{handle, first, count});
}

std::vector<remote::LaneValues> Session::evaluate_in_lanes(std::string_view expression, const Focus& focus) {
  return state_->ask(remote::EvaluateInLanes{{std::string(expression), focus}});
}

std::string Session::examine(std::string_view expression, const Focus& focus) {
  return state_->ask(remote::Examine{{std::string(expression), focus}});
}

std::string Session::name_type(std::string_view expression, const Focus& focus) {
  return state_->ask(remote::NameType{{std::string(expression), focus}});
}

std::string Session::define_type(std::string_view expression, const Focus& focus) {
  return state_->ask(remote::DefineType{{std::string(expression), focus}});
}

std::string Session::disassemble(const Focus& focus) { return state_->ask(remote::Disassemble{{"", focus}}); }

remote::History Session::history(std::string_view expression, const Focus& focus) {
  return state_->ask(remote::WhoWrote{{std::string(expression), focus}});
}

std::vector<std::string> Session::complete_expression(std::string_view text, const Focus& focus) {
  return state_->ask(remote::Complete{{std::string(text), focus}});
}

report::Frame Session::frame_of(const findings::DeviceFrame& frame) {
  return place_of(findings::DeviceSite{{frame}}).frames.front();
}

/// The compiler's built-in functions have no lines, and are left out like those of its headers.
report::Place Session::place_of(const findings::DeviceSite& site) {
  report::Place place = state_->names->symbolizer.place(site);
  const auto first = std::ranges::find_if(place.frames, [](const report::Frame& frame) { return frame.line != 0; });
  if (first != place.frames.end()) place.frames.erase(place.frames.begin(), first);
  return place;
}

report::Place Session::place_of(findings::StackId stack) {
  if (is_alive() && stack != 0 && !state_->names->stacks.contains(stack)) state_->read_stacks();
  return state_->names->symbolizer.place(stack);
}

report::Sources& Session::sources() { return state_->sources; }

}  // namespace warpsan::cli::debug
