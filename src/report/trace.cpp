#include "report/trace.h"

#include <fmt/format.h>
#include <unistd.h>

#include <bit>
#include <cerrno>
#include <utility>

#include "report/excerpts.h"
#include "report/page.h"
#include "report/source/syntax.h"
#include "report/wording.h"

namespace warpsan::report {
namespace {

using namespace std::chrono_literals;
using findings::ObjectKind;
using findings::TracedValue;
using findings::TraceEvent;

constexpr auto kLongestHold = 1s;
constexpr uint64_t kMostLinesInStep = 5000;

void append_item(std::string& list, std::string_view item) {
  if (!list.empty() && !item.empty()) list += ", ";
  list += item;
}

std::string_view kind_name(ObjectKind kind) {
  if (kind == ObjectKind::managed) return "managed";
  if (kind == ObjectKind::pinned) return "pinned";
  if (kind == ObjectKind::registered) return "registered";
  return kind == ObjectKind::device_heap ? "heap" : "device";
}

std::string scalar_text(const TracedValue& value, std::string_view type) {
  if (type == "float") return fmt::to_string(std::bit_cast<float>(static_cast<uint32_t>(value.bits)));
  if (type == "double") return fmt::to_string(std::bit_cast<double>(value.bits));
  if (type == "bool") return value.bits != 0 ? "true" : "false";
  if (type.ends_with('*') && value.bits == 0) return "NULL";
  if (type.starts_with("unsigned")) return fmt::to_string(value.bits);
  const unsigned spare = 64 - 8 * value.bytes;
  const int64_t number = static_cast<int64_t>(value.bits << spare) >> spare;
  // An enumeration, a small struct, or a parameter of a kernel whose name is not mangled.
  const bool is_number =
      type == "int" || type.starts_with("long") || (!type.ends_with('*') && std::abs(number >> 20) <= 1);
  return is_number ? fmt::to_string(number) : fmt::format("{:#x}", value.bits);
}

}  // namespace

TraceWriter::TraceWriter(const findings::Inbox& inbox, std::FILE* file)
    : inbox_(inbox), file_(file), is_terminal_(isatty(fileno(file)) == 1) {}

bool TraceWriter::wants_step() const { return is_terminal_ && lines_ < kMostLinesInStep; }

void TraceWriter::hear(findings::Observation observation) {
  const auto& event = std::get<TraceEvent>(observation);
  switch (event.kind) {
    case TraceEvent::Kind::call:
      return begin(event);
    case TraceEvent::Kind::launch:
      if (Thread& thread = thread_of(event); !thread.calls.empty()) describe_launch(thread.calls.back(), event);
      return;
    case TraceEvent::Kind::kernel_starts:
      return start_kernel(event);
    case TraceEvent::Kind::call_returns:
      return end(event);
  }
}

void TraceWriter::rest() {
  if (Clock::now() - held_since_ > kLongestHold) write_held();
  if (unwritten_.empty()) return;
  if (std::fwrite(unwritten_.data(), unwritten_.size(), 1, file_) != 1 || std::fflush(file_) != 0) error_ = errno;
  unwritten_.clear();
}

int TraceWriter::finish() {
  write_held();
  for (const auto& [id, thread] : threads_) {
    for (const OpenCall& call : thread.calls) write_line(call, fmt::format("... {} did not return", call.name));
  }
  rest();
  return error_;
}

TraceWriter::Thread& TraceWriter::thread_of(const TraceEvent& event) {
  const auto [entry, is_new] = threads_.try_emplace({event.process, event.thread});
  if (!is_new) return entry->second;
  auto& [process, threads] = processes_.try_emplace(event.process, processes_.size() + 1, 0).first->second;
  std::string label = process > 1 ? fmt::format("process {}", process) : "";
  if (++threads > 1) append_item(label, fmt::format("thread {}", threads));
  if (!label.empty()) entry->second.label = fmt::format("[{}] ", label);
  return entry->second;
}

void TraceWriter::begin(const TraceEvent& event) {
  write_held();
  holder_ = &thread_of(event);
  held_since_ = Clock::now();
  holder_->calls.push_back({holder_->label, where(event), event.name, list(event.values, false), event.stack});
}

void TraceWriter::describe_launch(OpenCall& call, const TraceEvent& event) {
  const findings::LaunchInfo& launch = *event.launch;
  const KernelName& kernel = kernel_name(launch.kernel);
  std::string configuration = fmt::format("{}, {}", shape(launch.grid), shape(launch.block));
  if (launch.dynamic_shared_bytes != 0 || !event.stream.empty())
    append_item(configuration, fmt::to_string(launch.dynamic_shared_bytes));
  if (!event.stream.empty()) append_item(configuration, "stream " + event.stream);
  call.name = fmt::format("{}<<<{}>>>", kernel.name, configuration);
  call.where = where(event);
  call.is_launch = true;
  const bool has_types = kernel.parameter_types.size() == event.values.size();
  call.arguments = event.values.empty() && !has_types ? "..." : "";
  for (size_t i = 0; i < event.values.size(); ++i)
    append_item(call.arguments, text_of(event.values[i], has_types ? kernel.parameter_types[i] : ""));
}

void TraceWriter::start_kernel(const TraceEvent& event) {
  // The thread may be warpsan's own, which has no number.
  const auto thread = threads_.find({event.process, event.thread});
  if (thread != threads_.end() && !thread->second.calls.empty()) {
    OpenCall& call = thread->second.calls.back();
    if (call.is_launch && call.stack == event.stack && !std::exchange(call.has_run, true)) return;
  }
  write_held();
  OpenCall kernel{.who = thread != threads_.end() ? thread->second.label : ""};
  describe_launch(kernel, event);
  write_line(kernel, fmt::format("  now running {}({})", kernel.name, kernel.arguments));
}

void TraceWriter::end(const TraceEvent& event) {
  Thread& thread = thread_of(event);
  if (thread.calls.empty()) return;
  const bool is_held = holder_ == &thread;
  if (!is_held) write_held();
  holder_ = nullptr;
  OpenCall& call = thread.calls.back();
  const std::string late_arguments = list(event.values, false);
  append_item(call.arguments, late_arguments);
  std::string text = is_held ? call.name : "... " + call.name;
  if (is_held || !late_arguments.empty()) text += fmt::format("({})", call.arguments);
  text += " = " + (event.name.empty() ? "ok" : event.name);
  if (call.is_launch && call.has_run) text += ", ran";
  if (call.is_launch && !call.has_run) text += event.name.empty() ? ", not run yet" : ", did not run";
  if (const std::string results = list(event.values, true); !results.empty()) text += " -> " + results;
  write_line(call, text);
  thread.calls.pop_back();
}

void TraceWriter::write_held() {
  if (holder_ == nullptr) return;
  const OpenCall& call = std::exchange(holder_, nullptr)->calls.back();
  write_line(call, fmt::format("{}({}) ...", call.name, call.arguments));
}

void TraceWriter::write_line(const OpenCall& call, std::string_view text) {
  fmt::format_to(std::back_inserter(unwritten_), "trace: {}{}: {}\n", call.who, call.where, text);
  ++lines_;
}

void TraceWriter::learn_stack(findings::StackId stack) {
  if (stack == 0 || stacks_.contains(stack)) return;
  for (const findings::HostFrame& frame : stacks_[stack] = inbox_.stack(stack)) learn_stack(frame.launch);
}

const std::string& TraceWriter::where(const TraceEvent& event) {
  const auto [entry, is_new] = places_.try_emplace({event.stack, event.launch.has_value()});
  if (!is_new) return entry->second;
  learn_stack(event.stack);
  const Place place = event.launch
                          ? context_.place(findings::LaunchInfo{.kernel = event.launch->kernel, .stack = event.stack})
                          : context_.place(event.stack);
  return entry->second = printable(abbreviated(place.brief()));
}

const TraceWriter::KernelName& TraceWriter::kernel_name(const std::string& symbol) {
  const auto [entry, is_new] = kernel_names_.try_emplace(symbol);
  KernelName& kernel = entry->second;
  if (!is_new) return kernel;
  const std::string name = function_name(symbol), whole = demangle(symbol);
  kernel.name = printable(abbreviated(name));
  if (const size_t open = whole.find(name + '('); open != std::string::npos && whole.ends_with(')')) {
    const size_t first = open + name.size() + 1;
    if (first + 1 < whole.size())
      kernel.parameter_types = syntax::split_list(whole.substr(first, whole.size() - first - 1));
  }
  return kernel;
}

std::string TraceWriter::object_name(const findings::Object& object) {
  if (!object.name.empty() || !object.allocated) return printable(variable_name(object.name));
  auto& [name, stacks_known] = pointer_names_[object.allocated->stack];
  if (name.empty() && stacks_known != stacks_.size() && !object.allocated->site) {
    learn_stack(object.allocated->stack);
    name = printable(context_.name(object));
    stacks_known = stacks_.size();
  }
  return fmt::format("{}#{}", name.empty() ? kind_name(object.kind) : name, object.id);
}

std::string TraceWriter::text_of(const TracedValue& value, std::string_view type) {
  if (value.kind == TracedValue::Kind::text) return value.text;
  if (value.kind == TracedValue::Kind::kernel) return kernel_name(value.text).name;
  if (value.kind == TracedValue::Kind::pointer) {
    const std::string offset = value.bits != 0 ? fmt::format("{:+}", static_cast<int64_t>(value.bits)) : "";
    return object_name(*value.object) + offset + (value.object->freed ? " (freed)" : "");
  }
  if (value.bytes == 8 && !value.members.empty()) return text_of(value.members.front());
  if (value.bytes >= 1 && value.bytes <= 8) return scalar_text(value, type);
  const std::string members = list(value.members, false);
  return fmt::format("{{{}{}}}", counted(value.bytes, "byte"), members.empty() ? "" : ": " + members);
}

std::string TraceWriter::list(const std::vector<TracedValue>& values, bool results) {
  std::string text;
  for (const TracedValue& value : values) {
    if (value.is_result == results) append_item(text, (value.name.empty() ? "" : value.name + "=") + text_of(value));
  }
  return text;
}

}  // namespace warpsan::report
