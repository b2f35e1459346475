#include "report/explain/stream_side.h"

#include <fmt/core.h>

#include "report/explain/host_call.h"
#include "report/source/sources.h"
#include "report/source/syntax.h"

namespace warpsan::report {
namespace {

using By = findings::StreamAccess::By;
using StreamKind = findings::StreamInfo::Kind;

findings::LaunchInfo launch_of(const findings::StreamAccess& access) {
  return {.kernel = access.kernel, .stack = access.call.stack};
}

}  // namespace

StreamSide::StreamSide(const findings::StreamAccess& of_race, const Context& context)
    : access(of_race),
      call_place(names_kernel() ? context.place(launch_of(access)) : context.place(access.call)),
      context_(context) {}

Place StreamSide::submitted_at() const {
  return access.graph_launch ? context_.place(*access.graph_launch) : call_place;
}

std::string StreamSide::actor() const {
  if (access.by == By::kernel) return fmt::format("kernel `{}`", function_name(access.kernel));
  if (access.by == By::host) return "the host";
  if (access.by == By::host_function) return "a host function";
  return is_added_node() ? fmt::format("a graph's {} node", noun()) : fmt::format("`{}`", access.call.call);
}

std::string StreamSide::noun() const {
  if (access.by == By::kernel) return "kernel";
  if (access.by == By::copy) return "copy";
  if (access.by == By::fill) return "memset";
  if (access.by == By::library) return "library call";
  return access.by == By::allocation ? "allocation" : "free";
}

std::string StreamSide::verb() const {
  if (access.by == By::free) return "frees";
  return access.writes ? "writes" : "reads";
}

std::string StreamSide::stream_code() const {
  if (is_in(StreamKind::legacy)) return "0";
  if (is_in(StreamKind::per_thread)) return "cudaStreamPerThread";
  if (access.graph_launch) return argument({access.graph_launch->call, access.graph_launch->stack}, 1, context_);
  // cuBLAS and cuRAND take the stream from a handle.
  if (access.by == By::library) return "";
  const auto written = context_.call(call_place, focus().name);
  if (!written) return "";
  const std::vector<std::string>& words = names_kernel() ? written->configuration : written->arguments;
  return words.empty() ? "" : words.back();
}

std::string StreamSide::stream() const {
  if (is_in(StreamKind::graph_branch)) return "a graph";
  if (is_in(StreamKind::in_kernel) && !access.stream->created) return "a stream of its parent";
  const std::string device = access.stream->device != 0 ? fmt::format(" of device {}", access.stream->device) : "";
  if (is_in(StreamKind::legacy)) return "the default stream" + device;
  if (is_in(StreamKind::per_thread)) return "its thread's default stream" + device;
  const std::string kind = is_in(StreamKind::non_blocking) ? "non-blocking stream" : "stream";
  if (const std::string code = stream_code(); !code.empty()) return fmt::format("{} `{}`{}", kind, code, device);
  return fmt::format("the {} created at {}", kind, context_.place(*access.stream->created).brief());
}

std::string StreamSide::name_in_kernel(const findings::Object& object, const Place& place) const {
  const std::optional<findings::LaunchInfo> launch = launch_of(access);
  return context_.in_launch(launch).name_at(object, place);
}

Label StreamSide::access_label(const std::string& where, const findings::Object& object) const {
  const std::string role = access.writes ? "write" : "read";
  const Focus::On touch = access.writes ? Focus::On::store : Focus::On::load;
  if (access.site) {
    const Place place = context_.place(*access.site);
    return {place, role, fmt::format("{} by {}, {}", role, actor(), where), {touch, name_in_kernel(object, place)}};
  }
  if (access.call.call.empty())
    return {call_place, role, fmt::format("{} by {}", role, actor()), {touch, context_.name(object)}};
  if (access.by == By::allocation) return {call_place, "allocation", "allocation " + where, focus()};
  if (access.by == By::free) return {call_place, "free", is_host() ? "free" : "free " + where, focus()};
  return {call_place, role, fmt::format("{} {}", role, is_host() ? "by the host" : where), focus()};
}

Focus StreamSide::focus() const {
  return {Focus::On::call, names_kernel() ? syntax::unqualified(function_name(access.kernel)) : access.call.call};
}

}  // namespace warpsan::report
