#include "cli/debug/console/workspace.h"

#include <cctype>

#include "report/wording.h"
#include "support/text.h"

namespace warpsan::cli::debug {

void Workspace::say_in(report::Style style, std::string_view text) const {
  report::Page page(color);
  if (text.ends_with('\n')) text.remove_suffix(1);
  for (const std::string_view line : split(text, '\n')) page.write(line, style).end_line();
  write(page.text());
}

const findings::LaunchInfo& Workspace::launch() const {
  if (!session.is_alive()) throw Failure("{}", kNotRunning);
  if (!stop || !stop->launch) throw Failure("the program is in host code; `step` goes on to its next kernel");
  return *stop->launch;
}

uint64_t Workspace::thread_number() const { return remote::index_in(launch().block, focus.thread.thread).value_or(0); }

std::string position_in(Dim3 shape, Dim3 position) {
  const bool is_a_row = shape.y <= 1 && shape.z <= 1 && position.y == 0 && position.z == 0;
  return is_a_row ? std::to_string(position.x) : report::coordinates(position);
}

std::string name_of(const remote::ThreadId& thread, const findings::LaunchInfo& launch) {
  return fmt::format("block {}, thread {}", position_in(launch.grid, thread.block),
                     position_in(launch.block, thread.thread));
}

std::string name_of(const report::Frame& frame) {
  if (frame.line == 0) return frame.function;
  return fmt::format("{} at {}:{}", frame.function, report::short_path(frame.file), frame.line);
}

std::string sentence(std::string_view text) {
  std::string whole(text);
  if (whole.empty()) return whole;
  whole.front() = static_cast<char>(std::toupper(static_cast<unsigned char>(whole.front())));
  return whole.ends_with('.') || whole.ends_with('?') || whole.find('\n') != std::string::npos ? whole : whole + '.';
}

}  // namespace warpsan::cli::debug
