#include "cli/run/run.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "cli/failure.h"
#include "cli/run/progress.h"
#include "cli/run/test_judge.h"
#include "findings/transport/desk.h"

namespace warpsan::cli {
namespace {

using namespace std::chrono_literals;
using findings::kFailureStatus;

constexpr Seconds kGlance = 250ms;
constexpr Seconds kPatience = 2s;  ///< Before a long run is remarked on, and for a stopped launch to say where it was.

/// Findings are shown at the end, where each cause has its full count. Someone who is watching learns of them sooner.
Ending watch(ProcessTree& tree, findings::Inbox& inbox, const RunSettings& settings) {
  const std::optional<Seconds>& timeout = settings.timeout;
  const auto start = std::chrono::steady_clock::now();
  const auto time_left = [&] {
    return timeout ? *timeout - Seconds(std::chrono::steady_clock::now() - start) : kPatience;
  };
  bool told_of_findings = settings.is_quiet || isatty(STDERR_FILENO) != 1, told_of_children = settings.is_quiet;
  ProgressLine progress(inbox);
  while (true) {
    if (const std::optional<Ending> ending = tree.wait(std::min(kGlance, time_left()))) return *ending;
    if (time_left() <= 0s) return {Ending::Cause::timeout};
    settings.on_glance(inbox);
    if (!settings.is_quiet && !settings.options.trace) progress.update();
    if (std::chrono::steady_clock::now() - start < kPatience) continue;
    if (inbox.has_findings() && !std::exchange(told_of_findings, true)) {
      progress.clear();
      std::fputs("warpsan: there are findings; they are shown when the program ends, or on Ctrl-C\n", stderr);
    }
    if (tree.program_has_ended() && !std::exchange(told_of_children, true)) {
      std::fputs("warpsan: waiting for processes that the program left running; Ctrl-C stops them\n", stderr);
    }
  }
}

void stop(ProcessTree& tree, findings::Inbox& inbox) {
  constexpr Seconds kStep = 10ms;
  inbox.request_stop();
  for (Seconds waited = 0s; waited < kPatience && inbox.launch_is_running(); waited += kStep) {
    if (tree.wait(kStep)) break;
  }
  tree.stop();
}

/// Adds what is wrong with the way the run ended, and returns the exit status if nothing was found.
int account_for_ending(const Ending& ending, const RunSettings& settings, report::Report& report) {
  switch (ending.cause) {
    case Ending::Cause::exit:
      if (ending.number != 0) report.notes.push_back(fmt::format("the program exited with status {}", ending.number));
      return ending.number;
    case Ending::Cause::signal:
      report.failures.push_back(
          fmt::format("the program was killed by signal {} ({})", ending.number, strsignal(ending.number)));
      break;
    case Ending::Cause::interrupt:
      report.failures.emplace_back("the run was interrupted");
      break;
    case Ending::Cause::timeout:
      report.failures.push_back(
          fmt::format("the program was stopped at the --timeout of {:g} s", settings.timeout->count()));
      return kFailureStatus;
  }
  return ending.shell_status();
}

std::optional<std::string> what_is_lacking(const Target& target, const findings::Transcript& transcript,
                                           std::optional<Required> asked) {
  const bool is_suite =
      std::ranges::any_of(transcript.scopes, [](const auto& each) { return !each.second.test.empty(); });
  const Required required = asked.value_or(is_suite ? Required::launch : Required::call);
  if (required != Required::nothing && !transcript.used && transcript.findings.empty()) {
    return fmt::format(fmt::runtime(transcript.attached ? "`{}` ended without making a CUDA call"
                                                        : "`{}` is not a CUDA program, and started none"),
                       target.name());
  }
  if (required == Required::launch && transcript.launches + transcript.gpu_launches == 0)
    return fmt::format("`{}` launched no kernel; have its tests skipped themselves?", target.name());
  return std::nullopt;
}

}  // namespace

Ending run_to_the_end(const Target& target, const RunSettings& settings, findings::Inbox& inbox) {
  std::optional<findings::FeedReader> feed;
  if (settings.listener) feed.emplace(settings.listener(inbox));
  export_settings(settings, inbox, feed ? &*feed : nullptr);
  TestJudge judge(inbox, settings.suppressions);
  findings::Desk desk;
  ProcessTree tree(target.program(), target.command(), settings.prepare);
  if (feed) feed->start();
  desk.open([&](findings::ScopeId test) { return judge.report_on(test); });
  const Ending ending = watch(tree, inbox, settings);
  if (ending.cause == Ending::Cause::interrupt || ending.cause == Ending::Cause::timeout) stop(tree, inbox);
  return ending;
}

RunSettings settings_of(const CommandLine& line) {
  return {
      .options = line.options, .timeout = line.timeout, .required = line.required, .suppressions = line.suppressions};
}

int status_for(const report::Report& report, int program_status) {
  if (report.errors() != 0) return kFoundErrorsStatus;
  return report.unsupported() != 0 || (program_status == 0 && !report.is_complete()) ? kFailureStatus : program_status;
}

void export_settings(const RunSettings& settings, const findings::Inbox& inbox, const findings::FeedReader* feed) {
  setenv(findings::kChannelVariable, inbox.address().c_str(), 1);
  setenv(findings::kFeedVariable, feed != nullptr ? feed->address().c_str() : "", 1);
  setenv(findings::kScopeVariable, "0", 1);
  unsetenv(findings::kOnlyProcessVariable);
  settings.options.export_to_environment();
}

Run conclude_run(const Target& target, const RunSettings& settings, Ending ending, const findings::Inbox& inbox,
                 report::Sources& sources) {
  Run run{.ending = ending, .transcript = inbox.read()};
  const findings::Transcript& transcript = run.transcript;
  report::Report& report = run.report = report::build_report(transcript, sources);
  report.programs = {target.description()};
  report::suppress(report, settings.suppressions, sources);
  const int program_status = account_for_ending(run.ending, settings, report);
  if (const auto lack = what_is_lacking(target, transcript, settings.required);
      lack && run.ending.cause == Ending::Cause::exit)
    report.failures.push_back(*lack);
  if (inbox.launch_is_running() && run.ending.cause == Ending::Cause::exit)
    report.notes.emplace_back("a process ended while its kernel was running, so that launch was not checked");
  if (settings.options.blocks && transcript.launches != 0)
    report.notes.emplace_back("only the blocks of --blocks were checked");
  if (settings.options.fill && transcript.used)
    report.notes.emplace_back("with --fill, all pinned and managed memory counts as written");
  if (settings.options.streams != findings::StreamOrder::eager && transcript.used)
    report.notes.emplace_back("with --streams, races with work that was held back can go unreported");
  run.status = status_for(report, program_status);
  return run;
}

Run run_once(const Target& target, const RunSettings& settings, report::Sources& sources) {
  findings::Inbox inbox;
  const Ending ending = run_to_the_end(target, settings, inbox);
  if (ending.cause == Ending::Cause::exit || ending.cause == Ending::Cause::signal) settings.follow_up(inbox);
  return conclude_run(target, settings, ending, inbox, sources);
}

}  // namespace warpsan::cli
