// Runs the user's program once, and gives its report.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cli/command_line.h"
#include "cli/run/process_tree.h"
#include "cli/run/target.h"
#include "findings/transport/feed.h"
#include "findings/transport/inbox.h"
#include "report/report.h"

namespace warpsan::cli {

inline constexpr int kFoundErrorsStatus = 66;

struct RunSettings {
  findings::Options options;
  std::optional<Seconds> timeout;
  std::optional<Required> required;
  std::vector<report::Suppression> suppressions;
  /// Gives whoever is to hear the observations that the options ask for.
  std::function<findings::Listener&(const findings::Inbox&)> listener;
  /// Runs in the new process, before the program: to redirect its streams, for example.
  std::function<void()> prepare = [] {};
  /// Runs once the program has ended by itself, and may add to its findings.
  std::function<void(findings::Inbox&)> follow_up = [](findings::Inbox&) {};
  /// Called a few times a second while the program runs.
  std::function<void(const findings::Inbox&)> on_glance = [](const findings::Inbox&) {};
  bool is_quiet = false;  ///< Says nothing of findings while it runs.
};

RunSettings settings_of(const CommandLine& line);

/// The exit status for a report, which is the program's own if there is nothing to say.
int status_for(const report::Report& report, int program_status);

struct Run {
  Ending ending;
  findings::Transcript transcript;
  report::Report report;
  int status = 0;  ///< warpsan's own, if this were all.
};

// The first and last steps of `run_once`, for a caller that runs the program in its own way.
void export_settings(const RunSettings& settings, const findings::Inbox& inbox, const findings::FeedReader* feed);
Run conclude_run(const Target& target, const RunSettings& settings, Ending ending, const findings::Inbox& inbox,
                 report::Sources& sources);

/// Throws Failure, as does the next.
Ending run_to_the_end(const Target& target, const RunSettings& settings, findings::Inbox& inbox);
Run run_once(const Target& target, const RunSettings& settings, report::Sources& sources);

}  // namespace warpsan::cli
