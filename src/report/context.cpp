#include "report/context.h"

#include <fmt/core.h>

#include <algorithm>

#include "report/source/sources.h"
#include "report/source/symbolizer.h"
#include "report/source/syntax.h"
#include "report/wording.h"
#include "support/text.h"

namespace warpsan::report {

Place Context::remember(Place place) const {
  if (frames_seen_.empty()) frames_seen_ = place.frames;
  return place;
}

Place Context::place(findings::StackId stack) const { return remember(symbolizer_.place(stack)); }

Place Context::place(const findings::DeviceSite& site) const { return remember(symbolizer_.place(site)); }

Place Context::place(const findings::Origin& origin) const {
  return origin.site ? symbolizer_.place(*origin.site) : symbolizer_.place(origin.stack);
}

Place Context::place(const findings::LaunchInfo& launch) const {
  Place site = symbolizer_.place(launch.stack);
  // Without -g an inlined stub leaves no trace, and the kernel's host side comes first.
  if (site.frames.size() > 1 && !site.has_line() && site.frames.front().function == function_name(launch.kernel)) {
    site.frames.erase(site.frames.begin());
  }
  if (const std::optional<Call> written = call(site, syntax::unqualified(function_name(launch.kernel)))) {
    site.frames.front().line = written->line;
  }
  return site;
}

std::string Context::code(const Place& place) const {
  return place.has_line() ? std::string(trimmed(sources_.code(place.frames.front()))) : "";
}

std::optional<Call> Context::call(const Place& place, const std::string& function) const {
  if (!place.has_line()) return std::nullopt;
  const Frame& frame = place.frames.front();
  const std::vector<Call> calls = sources_.file(frame.file).calls(function, frame.line);
  if (calls.size() == 1) return calls.front();
  // In C++, cudaMallocHost is a template that calls cudaHostAlloc.
  if (calls.empty() && function == "cudaHostAlloc") return call(place, "cudaMallocHost");
  if (calls.empty() || place.on_device) return std::nullopt;
  const std::optional<size_t> rank = rank_among_like_calls(place, calls.size());
  return rank ? std::optional(calls[*rank]) : std::nullopt;
}

std::optional<size_t> Context::rank_among_like_calls(const Place& place, size_t count) const {
  if (count <= 1) return count == 1 ? std::optional<size_t>(0) : std::nullopt;
  // nvcc rewrites host code, which moves the columns but keeps their order.
  const std::vector<uint32_t> columns = symbolizer_.columns_of_like_calls(place);
  const auto rank = static_cast<size_t>(std::ranges::find(columns, place.frames.front().column) - columns.begin());
  return columns.size() == count && rank < count ? std::optional(rank) : std::nullopt;
}

std::vector<std::string> Context::arguments(const Place& place, const std::string& function) const {
  return call(place, function).value_or(Call{}).arguments;
}

Section Context::describe(const findings::LaunchInfo& launch) const {
  const Place site = place(launch);
  std::string text = fmt::format("{} {} of {} {}", shape(launch.grid), launch.grid.volume() == 1 ? "block" : "blocks",
                                 shape(launch.block), launch.block.volume() == 1 ? "thread" : "threads");
  if (launch.dynamic_shared_bytes != 0) {
    text += fmt::format(", with {} of dynamic shared memory", bytes(launch.dynamic_shared_bytes));
  }
  if (launch.device != 0) text += fmt::format(", on device {}", launch.device);
  const Focus kernel{Focus::On::call, syntax::unqualified(function_name(launch.kernel))};
  return {"launch", text, {{site, "launch", "", kernel}}};
}

}  // namespace warpsan::report
