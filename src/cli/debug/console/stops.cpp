// What is written when the program stops.
#include <algorithm>

#include "cli/debug/console/workspace.h"
#include "report/formats/text.h"
#include "report/wording.h"
#include "support/number_ranges.h"
#include "support/symbols.h"

namespace warpsan::cli::debug {
namespace {

using remote::Reason;
using report::Style;

std::string key_of(const report::Diagnostic& diagnostic) {
  return fmt::format("{} {}", report::name_of(diagnostic.kind), diagnostic.merge_key);
}

/// Of those that have been stopped at, only the headlines are repeated.
void show_findings(Workspace& work, const report::Report& report) {
  report::Page page(work.color);
  for (const report::Diagnostic& diagnostic : report.diagnostics) {
    report::write_headline(page, diagnostic);
    page.end_line();
    if (!work.shown_findings.insert(key_of(diagnostic)).second && !work.session.is_alive()) continue;
    report::write_body(page, diagnostic, report, work.session.sources());
    page.end_line();
  }
  work.write(page.text());
}

void show_ending(Workspace& work, const Stop& stop) {
  show_findings(work, stop.report);
  report::Page page(work.color);
  report::write_remarks(page, stop.report);
  report::write_verdict(page, stop.report);
  page.end_line();
  work.write(page.text());
  for (const Breakpoint& each : work.session.breakpoints()) {
    if (!each.place) work.say("Breakpoint {} was never set: {}", each.number, sentence(each.remark));
  }
  work.shown_findings.clear();
}

void show_watched(Workspace& work, const Stop& stop) {
  const Breakpoint* watch = work.session.find_breakpoint(stop.breakpoint);
  const std::string name = (watch != nullptr ? watch->location : "") + stop.element;
  work.say_in(Style::strong, fmt::format("Watch point {}: {}", stop.breakpoint, name));
  if (!stop.old_value.empty()) work.say("Old value = {}\nNew value = {}", stop.old_value, stop.value);
  if (stop.old_value.empty() && !stop.value.empty()) work.say("Value = {}", stop.value);
}

std::string lead_for(const Stop& stop) {
  if (stop.reason == Reason::breakpoint && stop.breakpoint != 0) return fmt::format("Breakpoint {}, ", stop.breakpoint);
  return stop.reason == Reason::interrupt ? "Interrupted in " : "";
}

void show_host(Workspace& work, const Stop& stop) {
  const std::vector<report::Frame> frames = work.session.backtrace({});
  work.say_in(Style::strong,
              fmt::format("{} in host code{}", stop.reason == Reason::interrupt ? "Interrupted" : "Stopped",
                          frames.empty() ? "" : ", " + name_of(frames.front())));
  if (!frames.empty()) show_line(work, work.listed = frames.front());
  work.lists_around = true;
  work.shown_heading.clear();
}

}  // namespace

void show_line(Workspace& work, const report::Frame& frame, bool is_marked) {
  const report::SourceFile& file = work.session.sources().file(frame.file);
  if (!file.has_line(frame.line)) return;
  report::Page page(work.color);
  page.write(fmt::format("{:<5}{:3}", frame.line, is_marked ? "=>" : ""), Style::margin).write(file.text(frame.line));
  page.end_line();
  work.write(page.text());
}

void show_launch(Workspace& work) {
  const findings::LaunchInfo& launch = work.launch();
  const report::Place from = work.session.place_of(launch.stack);
  work.say_in(Style::margin,
              fmt::format("[{} {}: {}<<<{}, {}{}>>>{}]", work.stop->is_replay ? "Replay of launch" : "Launch",
                          work.stop->launch_number, function_name(launch.kernel), report::shape(launch.grid),
                          report::shape(launch.block),
                          launch.dynamic_shared_bytes != 0 ? fmt::format(", {}", launch.dynamic_shared_bytes) : "",
                          from.frames.empty() ? "" : ", from " + name_of(from.frames.front())));
}

/// After a step, only what has changed is said.
void show_focus(Workspace& work, std::string_view lead, LaneMask lanes) {
  const std::vector<report::Frame> frames = work.session.backtrace(work.focus.thread);
  const report::Frame& frame = frames.at(work.focus.frame);
  const std::string thread = name_of(work.focus.thread, work.launch());
  const uint64_t number = work.thread_number();
  const std::string heading = fmt::format("{} {} {}", frame.function, frames.size() - work.focus.frame, thread);
  const bool has_source = work.session.sources().file(frame.file).has_line(frame.line);
  const bool is_news = std::exchange(work.shown_heading, heading) != heading || !lead.empty() || !has_source;
  const std::string among = numbered("lane", lanes != 0 ? lanes : lane_bit(number % kWarpSize));
  if (is_news) {
    work.say_in(Style::strong,
                fmt::format("{}{}, {} (warp {}, {})", lead, name_of(frame), thread, number / kWarpSize, among));
  } else if (lanes != work.shown_lanes) {
    work.say_in(Style::margin, fmt::format("[{}]", among));
  }
  work.shown_lanes = lanes;
  show_line(work, work.listed = frame);
  work.lists_around = true;
}

void show_display(Workspace& work, unsigned number) {
  const std::string& expression = work.displays.at(number);
  try {
    work.say("{}: {} = {}", number, expression, work.session.evaluate(expression, work.focus).text);
  } catch (const Failure&) {
    return;  // It is for another function.
  }
}

void follow(Workspace& work, const Stop& stop) {
  work.stop = stop;
  ++work.stops;
  work.focus = {stop.thread.value_or(remote::ThreadId{}), stop.frame};
}

void show_stop(Workspace& work, const Stop& stop) {
  follow(work, stop);
  work.quits |= stop.must_quit;
  const std::pair launch(stop.launch_number, stop.is_replay);
  const bool is_new_launch = std::exchange(work.shown_launch, launch) != launch;
  if (stop.reason == Reason::ended) return show_ending(work, stop);

  if (stop.reason == Reason::interrupt) work.write("\n");  // The terminal has shown ^C.
  show_findings(work, stop.report);
  if (stop.launch && is_new_launch) show_launch(work);
  if (stop.reason == Reason::watch) show_watched(work, stop);
  if (stop.reason != Reason::step || is_new_launch) work.shown_heading.clear();
  if (!stop.launch) show_host(work, stop);
  if (stop.launch && stop.lanes != 0) show_focus(work, lead_for(stop), stop.lanes);
  if (stop.reason == Reason::step && !stop.value.empty()) work.say("Value returned: {}", stop.value);
  for (const std::string& remark : stop.remarks) work.say_in(Style::help, sentence(remark));
  for (const auto& [number, expression] : work.displays) show_display(work, number);
}

}  // namespace warpsan::cli::debug
