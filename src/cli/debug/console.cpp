#include "cli/debug/console.h"

#include <algorithm>
#include <filesystem>

#include "cli/debug/console/commands.h"
#include "support/text.h"

namespace warpsan::cli::debug {
namespace {

constexpr int kMostNesting = 16;  // Of files that source files.

/// "p/x a" and "p*a" need no space after the command.
std::string_view first_word(std::string_view line) {
  const auto* const end = std::ranges::find_if(line, [](unsigned char letter) { return std::isalpha(letter) == 0; });
  return end == line.begin() ? line.substr(0, line.find(' ')) : std::string_view(line.begin(), end);
}

std::vector<std::string> names_of(std::span<const Command> among) {
  std::vector<std::string> names;
  for (const Command& command : among) names.emplace_back(command.name());
  return names;
}

}  // namespace

struct Console::State {
  void run_line(std::string_view line);
  void run_scripts();
  std::vector<std::string> candidates(std::string_view line);

  Workspace work;
  bool has_failed = false, is_in_script = false;
  int nesting = 0;
  std::string repeated;
};

void Console::State::run_line(std::string_view line) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  line = trimmed(line.substr(line.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0));
  if (line.empty() || line.starts_with('#')) return;
  if (work.recording) {
    if (line != "end") work.scripts[*work.recording].emplace_back(line);
    if (line == "end") work.recording.reset();
    return;
  }
  try {
    if (++nesting > kMostNesting) throw Failure("a file of commands sources itself");
    const std::string_view name = first_word(line);
    const Command& command = find_command(commands(), name);
    repeated = command.repeats ? line : "";
    if (command.run == list_source && !line.ends_with('-')) repeated = name;
    Words words(line.substr(name.size()));
    const uint64_t stops_before = work.stops;
    command.run(work, words);
    if (work.stops != stops_before && command.name() != "source") run_scripts();
  } catch (const std::runtime_error& error) {
    has_failed = true;
    work.say_in(report::Style::error, sentence(error.what()));
  }
  --nesting;
}

/// A script ends at the first command that moves the program. This is a loop, since it may go on for any number of
/// hits.
void Console::State::run_scripts() {
  if (std::exchange(is_in_script, true)) return;
  const std::string to_repeat = repeated;
  for (uint64_t stops = 0; !work.quits && std::exchange(stops, work.stops) != work.stops;) {
    const std::vector<std::string> script =
        work.stop->breakpoint != 0 ? work.scripts[work.stop->breakpoint] : std::vector<std::string>{};
    for (const std::string& line : script) {
      if (work.stops == stops && !work.quits && line != "silent") run_line(line);
    }
  }
  repeated = to_repeat;
  is_in_script = false;
}

std::vector<std::string> Console::State::candidates(std::string_view line) {
  using enum Command::Takes;
  const std::string_view name = first_word(line), rest = line.substr(name.size());
  if (rest.empty()) return names_of(commands());
  const Command::Takes takes = find_command(commands(), name).takes;
  if (takes == command || takes == topic) return names_of(takes == command ? commands() : topics());
  if (takes == expression || (takes == location && rest.find(" if ") != std::string_view::npos))
    return work.session.complete_expression(rest, work.focus);
  if (takes != location) return {};
  std::vector<std::string> places = work.session.functions();
  for (const std::filesystem::path file : work.session.files()) places.push_back(file.filename().string() + ":");
  return places;
}

Console::Console(Session& session, bool color, std::function<void(std::string_view)> write)
    : state_(new State{{session, color, std::move(write), [this](std::string_view line) { state_->run_line(line); }}}) {
}

Console::~Console() = default;

Console::Outcome Console::execute(std::string_view line) {
  Workspace& work = state_->work;
  const uint64_t stops_before = work.stops;
  state_->has_failed = false;
  state_->run_line(line);
  return {state_->has_failed, work.quits, work.stops != stops_before ? work.stop : std::nullopt};
}

std::vector<std::string> Console::complete(std::string_view line) {
  line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
  try {
    std::vector<std::string> all = state_->candidates(line);
    std::erase_if(all, [&](const std::string& name) { return typed_part(line, name) == std::string_view::npos; });
    std::ranges::sort(all);
    all.erase(std::ranges::unique(all).begin(), all.end());
    return all;
  } catch (const Failure&) {
    return {};
  }
}

size_t Console::typed_part(std::string_view line, std::string_view completion) {
  const auto is_in_name = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '$';
  };
  for (size_t start = 0; start <= line.size(); ++start) {
    if ((start == 0 || !is_in_name(line[start - 1])) && completion.starts_with(line.substr(start)))
      return line.size() - start;
  }
  return std::string_view::npos;
}

const std::string& Console::repeated_line() const { return state_->repeated; }
bool Console::is_recording() const { return state_->work.recording.has_value(); }

void Console::follow(const Stop& stop) { debug::follow(state_->work, stop); }
Focus& Console::focus() { return state_->work.focus; }

}  // namespace warpsan::cli::debug
