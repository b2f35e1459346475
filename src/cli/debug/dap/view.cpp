#include "cli/debug/dap/view.h"

#include "cli/debug/dap/arguments.h"
#include "report/wording.h"

namespace warpsan::cli::debug::dap {
namespace {

using remote::LaneGroup;
using remote::VariableKind;
using report::coordinates;

/// For an editor that asks for all of an array's elements at once.
constexpr uint32_t kMostChildren = 1000;

template <typename T>
const T& numbered(const std::vector<T>& all, const Json& arguments, const char* name, uint32_t first = 1) {
  const auto number = argument<uint32_t>(arguments, name);
  if (number - first >= all.size()) throw Failure("the {} {} is not known at this stop", name, number);
  return all[number - first];
}

std::string_view remark_on(LaneGroup::State state) {
  switch (state) {
    case LaneGroup::State::diverged:
      return ", diverged";
    case LaneGroup::State::looping:
      return ", looping";
    case LaneGroup::State::at_barrier:
      return ", at a barrier";
    case LaneGroup::State::at_collective:
      return ", at a warp function";
    case LaneGroup::State::unstarted:
      return ", not started";
    default:
      return "";
  }
}

bool is_array(const remote::Variable& variable) {
  return variable.type.ends_with(']') && variable.type.find("(*") == std::string::npos;
}

bool is_postfix(std::string_view expression) {
  return std::ranges::all_of(expression, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::string_view("_.[]:$").find(static_cast<char>(letter)) != std::string::npos;
  });
}

}  // namespace

void View::move_to(const Stop& stop) {
  launch_ = stop.launch;
  centre_ = stop.thread;
  stopped_ = {stop.thread.value_or(remote::ThreadId()), stop.frame};
  frames_.clear();
  parents_.clear();
}

uint32_t View::number_of(const std::optional<remote::ThreadId>& thread) {
  if (!thread) return kHostThread;
  const auto [block, index] = *thread;
  const auto [entry, is_new] = thread_numbers_.try_emplace({block.x, block.y, block.z, index.x, index.y, index.z},
                                                           kHostThread + 1 + threads_.size());
  if (is_new) threads_.push_back(*thread);
  return entry->second;
}

Focus View::shown_frame(const remote::ThreadId& thread) const {
  return thread.block == stopped_.thread.block && thread.thread == stopped_.thread.thread ? stopped_ : Focus{thread};
}

Focus View::focus_of_thread(const Json& arguments) const {
  if (argument<uint32_t>(arguments, "threadId") == kHostThread) return shown_frame(centre_.value_or(stopped_.thread));
  return shown_frame(numbered(threads_, arguments, "threadId", kHostThread + 1));
}

Focus View::focus_of_frame(const Json& arguments) const {
  if (!given_argument<uint32_t>(arguments, "frameId")) return shown_frame(centre_.value_or(stopped_.thread));
  return numbered(frames_, arguments, "frameId").focus;
}

std::string View::name_of(const remote::ThreadId& thread, const LaneGroup& group, LaneMask lanes) {
  std::string name = fmt::format("block {} thread {}", coordinates(thread.block), coordinates(thread.thread));
  if (count_lanes(lanes) > 1) name += fmt::format(" and {} more of warp {}", count_lanes(lanes) - 1, group.warp);
  // Some editors keep a name while its thread moves on, so the lanes that are being stepped get no line.
  const uint32_t line = group.site.frames.empty() ? 0 : group.site.frames[0].line;
  if (line != 0 && (lanes != 0 || group.state != LaneGroup::State::running)) name += fmt::format(", line {}", line);
  name += remark_on(group.state);
  return group.waits_for.empty() ? name : fmt::format("{}, waiting for {}", name, group.waits_for);
}

Json View::only_the_host() { return {{"threads", Json::array({{{"id", kHostThread}, {"name", "host"}}})}}; }

Json View::threads() {
  Json answer = only_the_host();
  if (!centre_ || !launch_) return answer;
  const uint64_t centre = remote::index_in(launch_->block, centre_->thread).value_or(0);
  std::map<uint64_t, Json> by_index;
  for (const LaneGroup& group : session_.lane_groups(centre_->block)) {
    const bool is_central = group.warp == centre / kWarpSize;
    for (const unsigned lane : EachLane{group.lanes}) {
      const uint64_t index = uint64_t{group.warp} * kWarpSize + lane;
      if (index != centre &&
          (group.state == LaneGroup::State::exited || (!is_central && lane != first_lane(group.lanes))))
        continue;
      const remote::ThreadId thread{centre_->block, launch_->block.position_of(index)};
      by_index[index] = {{"id", number_of(thread)}, {"name", name_of(thread, group, is_central ? 0 : group.lanes)}};
    }
  }
  for (auto& [index, thread] : by_index) answer["threads"].push_back(std::move(thread));
  return answer;
}

Json View::stack_trace(const Json& arguments) {
  const auto [thread, shown] = focus_of_thread(arguments);
  const std::vector<report::Frame> frames = session_.backtrace(thread);
  const auto kernel = std::ranges::find(frames, true, &report::Frame::is_launched);
  const size_t on_device = kernel == frames.end() ? 0 : kernel - frames.begin() + 1;
  const size_t hidden = argument<uint32_t>(arguments, "threadId") == kHostThread ? on_device : 0;
  const uint32_t levels = argument(arguments, "levels", 0U);
  Json listed = Json::array();
  for (size_t i = hidden + argument(arguments, "startFrame", 0U);
       i < frames.size() && (levels == 0 || listed.size() < levels); ++i) {
    frames_.push_back({{thread, static_cast<uint32_t>(i)}, i < on_device});
    // Editors go to the first frame that has a source.
    Json frame = positions_.of(i < shown ? report::Frame() : frames[i]);
    frame["id"] = frames_.size();
    frame["name"] = frames[i].function;
    if (i < shown || i >= on_device) frame["presentationHint"] = "subtle";
    listed.push_back(std::move(frame));
  }
  return {{"stackFrames", listed}, {"totalFrames", frames.size() - hidden}};
}

Json View::scopes(const Json& arguments) {
  const Frame& frame = numbered(frames_, arguments, "frameId");
  Json listed = Json::array();
  const auto add = [&](const char* name, VariableKind kind, const char* hint = nullptr) {
    parents_.push_back({frame.focus, kind});
    const bool is_expensive = kind == VariableKind::globals || kind == VariableKind::registers;
    listed.push_back({{"name", name}, {"variablesReference", parents_.size()}, {"expensive", is_expensive}});
    if (hint != nullptr) listed.back()["presentationHint"] = hint;
  };
  if (frame.is_on_device) {
    add("Locals", VariableKind::locals, "locals");
    add("Parameters", VariableKind::parameters, "arguments");
    add("Built-ins", VariableKind::built_ins);
    add("Globals", VariableKind::globals);
    add("Registers", VariableKind::registers, "registers");
  }
  return {{"scopes", listed}};
}

std::string View::expression_in(const Parent& parent, const std::string& name) {
  if (parent.scope) return name;
  // The members of a base or of an anonymous struct are named like the parent's own.
  if (name.starts_with('<')) return parent.expression;
  const std::string operand = is_postfix(parent.expression) ? parent.expression : "(" + parent.expression + ")";
  if (name == "*") return "*" + operand;
  return operand + (name.starts_with('[') ? "" : ".") + name;
}

std::pair<std::string, Focus> View::expression_of(const Json& arguments) const {
  const auto name = argument<std::string>(arguments, "name");
  if (argument(arguments, "variablesReference", 0U) == 0) return {name, focus_of_frame(arguments)};
  const Parent& parent = numbered(parents_, arguments, "variablesReference");
  return {expression_in(parent, name), parent.focus};
}

Json View::describe(const remote::Variable& variable, const std::string& expression, const Focus& focus,
                    const char* key) {
  Json described{{key, variable.text}, {"type", variable.type}, {"variablesReference", 0}};
  if (variable.children == 0) return described;
  parents_.push_back({focus, std::nullopt, variable.handle, expression, variable.children});
  described["variablesReference"] = parents_.size();
  described[is_array(variable) ? "indexedVariables" : "namedVariables"] =
      std::min<uint64_t>(variable.children, INT32_MAX);
  return described;
}

Json View::variables(const Json& arguments) {
  const Parent parent = numbered(parents_, arguments, "variablesReference");
  const uint32_t first = argument(arguments, "start", 0U), count = argument(arguments, "count", 0U);
  const std::vector<remote::Variable> found =
      parent.scope
          ? session_.variables(*parent.scope, parent.focus)
          : session_.children(parent.handle, first, count == 0 ? kMostChildren : std::min(count, 10 * kMostChildren));
  const std::string filter = argument(arguments, "filter", std::string());
  Json listed = Json::array();
  for (const remote::Variable& variable : found) {
    if (filter == (variable.name.starts_with('[') ? "named" : "indexed")) continue;
    const std::string expression = expression_in(parent, variable.name);
    listed.push_back(describe(variable, expression, parent.focus, "value"));
    listed.back().update({{"name", variable.name}, {"evaluateName", expression}});
  }
  if (filter.empty() && count == 0 && parent.children > first + found.size()) {
    const std::string rest = fmt::format("{} more; see them with `@`", parent.children - first - found.size());
    listed.push_back({{"name", "..."}, {"value", rest}, {"variablesReference", 0}});
  }
  return {{"variables", listed}};
}

Json View::evaluate(const std::string& expression, const Focus& focus, const char* key) {
  return describe(session_.evaluate(expression, focus), expression, focus, key);
}

}  // namespace warpsan::cli::debug::dap
