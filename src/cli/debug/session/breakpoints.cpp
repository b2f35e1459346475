// Breakpoints and watch points, and the places that they name.
#include <algorithm>
#include <filesystem>

#include "cli/debug/session/state.h"
#include "report/wording.h"
#include "support/nearest.h"
#include "values/expression.h"

namespace warpsan::cli::debug {
namespace {

void check_condition(const std::string& condition) try {
  if (!condition.empty() && values::Expression(condition).assigns())
    throw Failure("that condition assigns; to compare, write `==`");
} catch (const values::Error& error) {
  throw Failure("{}", error.what());
}

}  // namespace

Locations& Session::State::known_code() {
  if (!std::exchange(has_read_program, true)) locations.read_program(target.program(), names->symbolizer);
  return locations;
}

Location Session::State::parse(const std::string& text) {
  Location location(text);
  if (location.line == 0 || !location.file.empty()) return location;
  location.file = current_file.empty() ? known_code().main_file() : current_file;
  if (!location.file.empty()) return location;
  if (!locations.has_lines()) throw Failure("the program has no source lines; build it with -G, or name a kernel");
  const auto script = std::ranges::find_if(session.arguments, [](auto& word) { return word.ends_with(".py"); });
  if (script == session.arguments.end()) throw Failure("no source file is known yet; write FILE:{}", location.line);
  location.file = *script;
  return location;
}

/// Throws Failure if no later code can match either.
std::string Session::State::why_pending(const Location& location) const {
  if (location.function == "main")
    throw Failure("`main` is host code, which `warpsan gdb` debugs; `start` stops in the first kernel");
  if (location.line != 0 && locations.is_complete(location.file)) {
    throw Failure("line {} of {} is in no kernel or device function; for host code, use `warpsan gdb`", location.line,
                  report::short_path(location.file));
  }
  const bool lacks_file = !location.file.empty() && locations.path_of(location.file).empty();
  if (lacks_file && !locations.has_lines()) return "the program has no source lines; build it with -G";
  if (location.line != 0 && !lacks_file) return "no kernel that has been launched has that line";
  std::vector<std::string> known = lacks_file ? locations.files() : locations.function_names();
  for (std::string& name : known) name = lacks_file ? std::filesystem::path(name).filename().string() : name;
  const std::string& typed = lacks_file ? location.file : location.function;
  const std::vector<std::string> near = nearest_names(typed, known, 1);
  return fmt::format("no device code is known to be {} `{}`{}", lacks_file ? "in" : "called", typed,
                     near.empty() ? " yet" : fmt::format("; did you mean `{}`?", near.front()));
}

Breakpoint& Session::State::numbered(unsigned number) {
  const auto found = std::ranges::find(breakpoints, number, &Breakpoint::number);
  if (found == breakpoints.end()) throw Failure("there is no breakpoint {}", number);
  return *found;
}

remote::Plan Session::State::plan() {
  remote::Plan made{.version = plan_version, .last_number = last_number, .stops_in_next_kernel = stops_in_next_kernel};
  for (Breakpoint& each : breakpoints) {
    Locations::Match match = each.watched ? Locations::Match{} : locations.match(wanted.at(each.number));
    if (match.place && !each.place) std::tie(each.place, each.remark) = std::pair(match.place, "");
    made.triggers.push_back({each.number, each.is_enabled, std::move(match.lines), std::move(match.functions),
                             each.condition, each.block, each.thread});
  }
  if (destination) made.triggers.push_back(*destination);
  return made;
}

void Session::State::change_plan() {
  ++plan_version;
  if (program) program->announce_plan(plan_version);
}

const Breakpoint& Session::add_breakpoint(Breakpoint wanted) {
  State& state = *state_;
  check_condition(wanted.condition);
  const Location location = state.parse(wanted.location);
  wanted.place = state.known_code().match(location).place;
  if (!wanted.place) wanted.remark = state.why_pending(location);
  wanted.number = ++state.last_number;
  state.wanted.emplace(wanted.number, location);
  state.change_plan();
  return state.breakpoints.emplace_back(std::move(wanted));
}

const Breakpoint& Session::add_watch(const std::string& expression, remote::Watched what, const Focus& focus,
                                     const std::string& condition) {
  State& state = *state_;
  check_condition(condition);
  std::string remark = state.ask(remote::AddWatch{{expression, focus}, state.last_number + 1, what});
  state.change_plan();
  return state.breakpoints.emplace_back(Breakpoint{.number = ++state.last_number,
                                                   .location = expression,
                                                   .condition = condition,
                                                   .watched = what,
                                                   .remark = std::move(remark)});
}

void Session::change_breakpoint(const Breakpoint& changed) {
  check_condition(changed.condition);
  Breakpoint& known = state_->numbered(changed.number);
  std::tie(known.condition, known.ignored, known.is_enabled) =
      std::tuple(changed.condition, changed.ignored, changed.is_enabled);
  state_->change_plan();
}

void Session::remove_breakpoint(unsigned number) {
  state_->numbered(number);
  std::erase_if(state_->breakpoints, [&](const Breakpoint& each) { return each.number == number; });
  state_->change_plan();
}

const std::vector<Breakpoint>& Session::breakpoints() const { return state_->breakpoints; }

const Breakpoint* Session::find_breakpoint(unsigned number) const {
  const auto found = std::ranges::find(breakpoints(), number, &Breakpoint::number);
  return found != breakpoints().end() ? &*found : nullptr;
}

std::vector<std::string> Session::functions() { return state_->known_code().function_names(); }
std::vector<std::string> Session::files() { return state_->known_code().files(); }

report::Frame Session::find(const std::string& location) {
  State& state = *state_;
  const Location parsed = state.parse(location);
  if (parsed.line != 0) {
    const std::string path = state.known_code().path_of(parsed.file);
    return {.file = path.empty() ? parsed.file : path, .line = parsed.line};
  }
  if (const auto place = state.known_code().match(parsed).place) return *place;
  for (const std::string& file : files()) {
    const report::SourceFile& source = state.sources.file(file);
    uint32_t last = 1;
    while (source.has_line(last + 1)) ++last;
    if (const auto head = source.definition(parsed.function, last)) return {parsed.function, file, head->line};
  }
  throw Failure("no function `{}` is known", parsed.function);
}

}  // namespace warpsan::cli::debug
