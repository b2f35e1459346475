#include "debuggee/answers.h"

#include <fmt/format.h>

#include <algorithm>

#include "debuggee/inspection/inspection.h"
#include "support/rewriting.h"
#include "values/printing.h"
#include "values/types.h"
#include "values/variables.h"

namespace warpsan::debuggee {
namespace {

using remote::Variable;
using values::Error;
using values::Expression;
using values::Value;

constexpr uint32_t kInstructionsShown = 17;

Variable variable_for(const values::NamedValue& named, const ThreadView& view, const values::Format& format = {}) {
  return {.name = named.name,
          .text = values::to_text(named.value, view, format),
          .type = values::type_name(*named.value.type),
          .children = values::count_children(named.value, view),
          .address = named.value.address};
}

std::vector<values::NamedValue> list(remote::VariableKind kind, const ThreadView& view) {
  using enum remote::VariableKind;
  if (kind == parameters) return values::parameters(view);
  if (kind == locals) return values::locals(view);
  if (kind == globals) return values::globals(view);
  return kind == built_ins ? values::built_ins(view) : values::registers(view);
}

bool is_open_to_host(const memory::Allocation& allocation) {
  return engine::exposure_of(allocation.object.kind) == engine::Exposure::host;
}

}  // namespace

remote::Reply Answers::to(const remote::Request& request) {
  try {
    return std::visit([&](const auto& each) { return remote::Reply{.answer = this->answer(each)}; }, request);
  } catch (const std::exception& error) {
    return {.error = error.what()};
  }
}

Inspection& Answers::inspection() const {
  if (inspection_ == nullptr) throw Error("the program is in host code; to debug that, use `warpsan gdb`");
  return *inspection_;
}

ThreadView Answers::view_of(const remote::Focus& focus) const {
  ThreadView view(inspection().lane_of(focus.thread), focus.frame);
  view.history = &agent_.results;
  view.is_in_replay = inspection().is_replay();
  return view;
}

remote::Done Answers::answer(const remote::Resume& request) {
  if (inspection_ != nullptr || request.motion != remote::Motion::proceed) inspection().resume(request);
  has_resumed_ = true;
  return {};
}

findings::DeviceSite Answers::answer(const remote::Backtrace& request) {
  return inspection().lane_of(request.thread).site();
}

std::vector<remote::BlockRange> Answers::answer(const remote::ListBlocks& /*request*/) {
  return inspection().block_ranges();
}

std::vector<remote::LaneGroup> Answers::answer(const remote::ListLanes& request) {
  return inspection().lane_groups(request.block);
}

std::vector<Variable> Answers::describe(const std::vector<values::NamedValue>& values, const remote::Focus& focus) {
  const ThreadView view = view_of(focus);
  std::vector<Variable> variables;
  for (const values::NamedValue& each : values) {
    Variable& variable = variables.emplace_back(variable_for(each, view));
    if (variable.children == 0) continue;
    parents_.push_back({each.value, focus});
    variable.handle = parents_.size();
  }
  return variables;
}

std::vector<Variable> Answers::answer(const remote::ListVariables& request) {
  return describe(list(request.kind, view_of(request.focus)), request.focus);
}

std::vector<Variable> Answers::answer(const remote::ListChildren& request) {
  if (request.handle - 1 >= parents_.size()) throw Error("that value is from an earlier stop");
  const Parent parent = parents_[request.handle - 1];
  return describe(values::children(parent.value, view_of(parent.focus), request.first, request.count), parent.focus);
}

Variable Answers::evaluate(const remote::Question& question, bool keeps) {
  std::string_view text = question.text;
  const values::Format format = values::take_format(text);
  ThreadView view = view_of(question.focus);
  const Expression expression(text);
  if (expression.assigns()) inspection().note_alteration();
  const values::NamedValue result{std::string(text), expression.evaluate(view)};
  if (result.value.address && values::is_scalar(*values::stripped(result.value.type)))
    values::bytes_of(result.value, view);  // So that a bad address is an error, not a value.
  Variable variable = describe({result}, question.focus).front();
  variable.text = values::to_text(result.value, view, format);
  if (!keeps) return variable;
  try {
    agent_.results.push_back({values::snapshot(result.value, view), inspection().twin()});
  } catch (const Error&) {
    agent_.results.push_back({result.value, inspection().twin()});
  }
  variable.number = agent_.results.size();
  return variable;
}

std::vector<remote::LaneValues> Answers::answer(const remote::EvaluateInLanes& request) {
  std::string_view text = request.text;
  const values::Format format = values::take_format(text);
  const Expression expression(text);
  if (expression.assigns()) inspection().note_alteration();
  ThreadView own_view = view_of(request.focus);
  expression.type(own_view);  // A wrong name is then one error, not 32.
  const Lane own = inspection().lane_of(request.focus.thread);
  const Dim3 shape = own.warp.block->launch().block;
  const size_t depth = own.frames().size() - request.focus.frame;

  const auto text_in = [&](unsigned number) -> std::string {
    if (!has_lane(own.warp.live, number)) return "<exited>";
    const remote::ThreadId thread = own.warp.thread(number);
    const std::vector<Frame> frames = inspection().lane_of(thread).frames();
    const std::string_view function = own_view.frame().function;
    auto frame = static_cast<uint32_t>(frames.size() - depth);
    if (frames.size() < depth || frames[frame].function != function)
      frame = std::ranges::find(frames, function, &Frame::function) - frames.begin();
    if (frame == frames.size()) return "<not in this function>";
    try {
      ThreadView view = view_of({thread, frame});
      return values::to_text(expression.evaluate(view), view, format);
    } catch (const Error& error) {
      return fmt::format("<{}>", error.what());
    }
  };
  std::vector<remote::LaneValues> all;
  for (unsigned number = 0; number < kWarpSize && own.warp.index * kWarpSize + number < shape.volume(); ++number) {
    std::string shown = text_in(number);
    if (all.empty() || all.back().text != shown) all.push_back({0, std::move(shown)});
    all.back().lanes |= lane_bit(number);
  }
  return all;
}

std::string Answers::answer(const remote::Examine& request) {
  std::string_view text = request.text;
  const values::Format format = values::take_format(text);
  ThreadView view = view_of(request.focus);
  return values::examine(values::address_in(Expression(text).evaluate(view), view), view, format);
}

std::string Answers::answer(const remote::NameType& request) {
  ThreadView view = view_of(request.focus);
  return values::type_name(*Expression(request.text).type(view));
}

std::string Answers::answer(const remote::DefineType& request) {
  ThreadView view = view_of(request.focus);
  return values::type_definition(*Expression(request.text).type(view));
}

std::string Answers::answer(const remote::Disassemble& request) {
  const Frame frame = view_of(request.focus).frame();
  const Twin& twin = *inspection().twin();
  const ptx::Body& body = twin.body_of(frame.context);
  const uint32_t here = twin.index_of(frame.site), first = here - std::min(here, kInstructionsShown / 2);
  std::string text;
  for (uint32_t index = first; index < std::min<size_t>(first + kInstructionsShown, body.instructions.size());
       ++index) {
    const ptx::Instruction& instruction = body.instructions[index];
    const uint32_t line = instruction.location ? body.locations[*instruction.location].line : 0;
    text += fmt::format("{:2} {:>5}  {}\n", index == here ? "=>" : "", line != 0 ? std::to_string(line) : "",
                        on_one_line(instruction.text));
  }
  return text;
}

std::vector<std::string> Answers::answer(const remote::Complete& request) {
  ThreadView view = view_of(request.focus);
  return values::completions(request.text, view);
}

remote::History Answers::answer(const remote::WhoWrote& request) {
  ThreadView view = view_of(request.focus);
  const Value value = Expression(request.text).evaluate(view);
  const uint64_t size = values::size_of(value);
  const Spot spot = value.address ? view.locate(*value.address, size) : Spot{};
  const values::SourceType& type = *values::stripped(value.type);
  if (!spot.allocation && spot.shared == nullptr) {
    throw Error(fmt::format("`{0}` is not in shared or global memory{1}", request.text,
                            type.kind == values::TypeKind::pointer ? "; what it points to may be" : ""));
  }
  remote::History history = inspection().history(inspection().lane_of(request.focus.thread), spot, size);
  if (type.kind == values::TypeKind::array) history.element_size = values::size_of(type.target);
  history.is_open_to_host = spot.allocation && is_open_to_host(*spot.allocation);
  return history;
}

std::string Answers::answer(const remote::AddWatch& request) {
  return agent_.watches.add(request, inspection().lane_of(request.what.focus.thread), inspection().twin());
}

}  // namespace warpsan::debuggee
