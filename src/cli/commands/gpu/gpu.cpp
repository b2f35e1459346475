#include "cli/commands/gpu/gpu.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "cli/commands/gpu/cupti.h"
#include "cli/outputs.h"
#include "cli/run/captures.h"
#include "cli/run/replayed_input.h"
#include "doctor/local_machine.h"
#include "findings/transport/channel.h"
#include "report/formats/text.h"
#include "report/page.h"
#include "support/environment.h"
#include "support/symbols.h"
#include "support/text.h"

namespace warpsan::cli {
namespace {

using findings::FindingId;
using findings::GpuOptions;
using findings::LaunchPattern;
using findings::Transcript;

void check_options(const CommandLine& line) {
  const findings::Options& options = line.options;
  if (is_capture(line.words.front())) throw Failure("a capture runs on the emulator: leave out `gpu`");
  if (options.trace) throw Failure("--trace is for the emulator: leave out `gpu`");
  if (std::max(line.gpu.checked.size(), line.gpu.kept.size()) > LaunchPattern::kMost)
    throw Failure("--check and --keep may each be given {} times at most", LaunchPattern::kMost);
  if (options.blocks && line.gpu.compares) throw Failure("--compare needs the whole of a launch: leave out --blocks");
}

void require_gpu() {
  doctor::DriverAnswer answer = doctor::remembered_answer();
  if (answer.profile.empty()) answer = doctor::ask_driver();
  if (!answer.profile.empty()) return;
  throw Failure("{}; `warpsan doctor` says more. Leave out `gpu`, and the emulator checks the program",
                answer.error == doctor::DriverAnswer::kNoLibrary
                    ? "this machine has no NVIDIA driver, and so no GPU to run on"
                    : "this machine's NVIDIA driver offers no GPU");
}

/// A pool hides where an array ends and who made it, but a job is slow without one.
void export_with_pools(GpuOptions options, bool keeps_pools) {
  options.keeps_pools = keeps_pools;
  options.export_to_environment();
  setenv("WARPSAN_POOLS", keeps_pools ? "keep" : "bypass", 1);
}

struct Fault {
  FindingId id = 0;
  LaunchPattern launch;
};

template <typename Evidence>
const Evidence* evidence_in(const auto& entry) {
  return std::get_if<Evidence>(&entry.second.message.evidence);
}

/// The first that the program's own run has said nothing more of.
std::optional<Fault> untraced_fault(const Transcript& transcript) {
  for (const auto& entry : transcript.findings) {
    const auto* fault = evidence_in<findings::GpuFault>(entry);
    const auto is_its_replay = [&](const auto& other) {
      const auto* replay = evidence_in<findings::Replay>(other);
      return replay != nullptr && replay->fault == entry.first;
    };
    if (fault == nullptr || std::ranges::any_of(transcript.findings, is_its_replay)) continue;
    const auto& launch = entry.second.message.launch;
    return Fault{entry.first, {launch ? launch->kernel : LaunchPattern::kAnyGraph, fault->turn, fault->turn, true}};
  }
  return std::nullopt;
}

class GpuRun {
 public:
  explicit GpuRun(const CommandLine& line) : line_(line), target_(line, Venue::gpu), options_(line.gpu) {
    options_.cupti = find_cupti(target_.program());
    if (options_.compares && options_.checked.empty()) options_.checked = {{LaunchPattern::kAnyKernel}};
    if (line.capture_path) options_.capture_path = capture_.emplace(*line.capture_path).address();
    if (const std::string pools = lower_case(trimmed(variable("WARPSAN_POOLS"))); pools == "keep" || pools == "bypass")
      users_choice_of_pools_ = pools == "keep";
  }

  Run run(report::Sources& sources) {
    export_with_pools(options_, keeps_pools_at_first());
    // With --keep there is no second run, and nothing of a long job's input need be held for one.
    std::optional<ReplayedInput::Replay> input;
    if (options_.kept.empty() && !input_.is_terminal()) input.emplace(input_);
    RunSettings settings = settings_of(line_);
    settings.prepare = [&] {
      if (input) input->connect();
    };
    settings.follow_up = [&](findings::Inbox& inbox) {
      input.reset();
      trace_fault(inbox);
    };
    Run run = run_once(target_, settings, sources);
    add_remarks(run);
    return run;
  }

 private:
  bool keeps_pools_at_first() const { return users_choice_of_pools_.value_or(options_.checked.empty()); }

  void trace_fault(findings::Inbox& inbox) {
    const Transcript transcript = inbox.read();
    const std::optional<Fault> fault = untraced_fault(transcript);
    if (!fault) return;
    fmt::print(stderr, "warpsan: {} faulted; running the program again, unseen, to capture that launch\n",
               fault->launch.kernel == LaunchPattern::kAnyGraph
                   ? "a graph"
                   : report::printable("`" + function_name(fault->launch.kernel) + "`"));
    const auto is_script = [](const auto& stack) { return !stack.second.empty() && stack.second.front().script; };
    const bool keeps_pools = users_choice_of_pools_.value_or(std::ranges::none_of(transcript.stacks, is_script));
    if (!run_again(inbox, *fault, keeps_pools)) return;
    // The fault may need what a pool leaves in its memory.
    if (!keeps_pools && !users_choice_of_pools_ && untraced_fault(inbox.read()).value_or(Fault{}).id == fault->id &&
        !run_again(inbox, *fault, true))
      return;
    findings::Channel(inbox.address()).report({findings::Replay{fault->id, 0, findings::Obstacle::no_fault_again}});
  }

  /// False if it was stopped.
  bool run_again(findings::Inbox& inbox, const Fault& fault, bool keeps_pools) {
    export_with_pools({.cupti = options_.cupti,
                       .checked = {fault.launch},
                       .kept = {{.kernel = fault.launch.kernel, .is_symbol = true}},
                       .capture_path = options_.capture_path,
                       .traced_fault = fault.id},
                      keeps_pools);
    const ReplayedInput::Replay input(input_);
    RunSettings settings = settings_of(line_);
    settings.is_quiet = true;
    settings.prepare = [&] {
      input.connect();
      for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), stream);
    };
    const Ending::Cause ending = run_to_the_end(target_, settings, inbox).cause;
    return ending == Ending::Cause::exit || ending == Ending::Cause::signal;
  }

  void add_remarks(Run& run) const {
    report::Report& report = run.report;
    if (report.gpu_launches != 0)
      report.notes.emplace_back("warpsan waited for each launch to end, which can hide races between streams");
    if (report.gpu_launches != 0 && report.launches == 0 && options_.checked.empty() && report.errors() == 0) {
      report.notes.emplace_back(
          "a GPU lets most bugs in kernels pass; `--check KERNEL` replays launches with every check on");
    }
    if (!line_.options.devices.empty()) report.notes.emplace_back("--device does not apply to a run on the real GPU");
    if (!options_.checked.empty() && report.launches == 0 && report.diagnostics.empty() && report.gpu_launches != 0)
      report.failures.emplace_back("none of the launches was one that --check names");
    try {
      if (capture_) report.notes.push_back(capture_->save(run.transcript));
    } catch (const Failure& failure) {
      report.failures.emplace_back(failure.what());
    }
    run.status = status_for(report, run.status);
  }

  const CommandLine& line_;
  ReplayedInput input_;
  const Target target_;
  GpuOptions options_;
  std::optional<CaptureOutput> capture_;
  std::optional<bool> users_choice_of_pools_;
};

int run_and_report(const CommandLine& line, report::Report& report, report::Sources& sources) {
  check_options(line);
  survive_being_killed();
  require_gpu();
  Run run = GpuRun(line).run(sources);
  report = std::move(run.report);
  return run.status;
}

}  // namespace

int run_on_gpu(const CommandLine& line) { return with_report(line, run_and_report); }

}  // namespace warpsan::cli
