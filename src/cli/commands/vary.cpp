#include "cli/commands/vary.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "cli/options.h"
#include "cli/outputs.h"
#include "cli/run/replayed_input.h"
#include "cli/run/temporary_folder.h"
#include "cli/terminal.h"
#include "doctor/elf_object.h"
#include "report/formats/text.h"
#include "report/page.h"
#include "support/files.h"
#include "vary/study.h"

namespace warpsan::cli {
namespace {

using namespace std::chrono_literals;
using findings::Options;

/// Without --timeout, a run may take so many times as long as the first, and this much more.
constexpr int kSlowdownAllowed = 20;
constexpr Seconds kTimeAllowed = 10s;

struct Interrupted {
  int status;
};

/// Whether it takes one of the C library's functions for seeding. NVIDIA's runtime brings `time` into every program.
bool may_seed_from_time(const std::filesystem::path& program) {
  elf_version(EV_CURRENT);
  const int file = open(program.c_str(), O_RDONLY | O_CLOEXEC);
  Elf* elf = elf_begin(file, ELF_C_READ_MMAP, nullptr);
  const bool seeds = doctor::ElfObject(elf).section(".dynstr").text().find("srand") != std::string_view::npos;
  elf_end(elf);
  close(file);
  return seeds;
}

std::string describe(const Ending& ending) {
  return fmt::format("{} {}", ending.cause == Ending::Cause::signal ? "signal" : "status", ending.number);
}

/// Runs the program again and again, each time with the same input and with its output kept.
class Reruns {
 public:
  Reruns(const CommandLine& line, report::Sources& sources)
      : target_(line), sources_(sources), timeout_(line.timeout), suppressions_(line.suppressions) {}

  const Target& target() const { return target_; }
  bool has_no_input() const { return input_.is_terminal(); }
  int first_status() const { return first_status_.value(); }

  /// The first run's output is passed on. Throws Interrupted, except from the first.
  vary::Trial run(const Options& options) {
    const bool is_first = !first_status_;
    const std::filesystem::path output = folder_.path() / "output";
    const ReplayedInput::Replay replay(input_);
    vary::Recorder recorder;
    const auto listener = [&](const findings::Inbox&) -> findings::Listener& { return recorder; };
    const auto redirect = [&] {
      replay.connect();
      dup2(open(output.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR), STDOUT_FILENO);
      if (!is_first) dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
    };
    if (!is_first) show_progress(option_words(options));
    const auto start = std::chrono::steady_clock::now();
    Run run = run_once(target_,
                       {.options = options,
                        .timeout = timeout_,
                        .suppressions = suppressions_,
                        .listener = listener,
                        .prepare = redirect,
                        .is_quiet = true},
                       sources_);
    if (!is_first) show_progress("");
    if (!is_first && run.ending.cause == Ending::Cause::interrupt) throw Interrupted{run.ending.shell_status()};

    vary::Trial trial{
        .output = contents_of_file(output),
        .ending = describe(run.ending),
        .was_stopped = run.ending.cause == Ending::Cause::timeout || run.ending.cause == Ending::Cause::interrupt,
        .record = recorder.take(run.transcript.stacks),
        .stacks = std::move(run.transcript.stacks),
        .report = std::move(run.report)};
    if (is_first) {
      first_status_ = run.status;
      if (!timeout_) timeout_ = kTimeAllowed + kSlowdownAllowed * (std::chrono::steady_clock::now() - start);
      std::fwrite(trial.output.data(), 1, trial.output.size(), stdout);
      std::fflush(stdout);
    }
    return trial;
  }

 private:
  static void show_progress(const std::string& options) {
    if (!is_capable_terminal(stderr)) return;
    fmt::print(stderr, "\r\x1b[K{}{}", options.empty() ? "" : "warpsan: running with ", report::printable(options));
  }

  ReplayedInput input_;
  const Target target_;
  const TemporaryFolder folder_;
  report::Sources& sources_;
  std::optional<Seconds> timeout_;
  std::vector<report::Suppression> suppressions_;
  std::optional<int> first_status_;
};

int study(const CommandLine& line, report::VaryReport& result, report::Sources& sources) {
  if (line.options.trace) throw Failure("--trace is for one run: add it to the command that `warpsan vary` prints");
  Options base = line.options;
  base.effects = true;
  base.workers = std::max(base.workers, 1U);
  survive_being_killed();
  Reruns reruns(line, sources);
  const vary::Trial first = reruns.run(base);
  result.first_run = first.report;
  result.runs = 1;
  std::fputs(report::render_text(first.report, sources, line.colors(stderr)).c_str(), stderr);
  if (first.was_stopped || first.report.unsupported() != 0 || first.report.platform.devices.empty()) {
    result.failures.emplace_back(
        "the first run was not checked to its end, so there is nothing to compare others with");
    return reruns.first_status() != 0 ? reruns.first_status() : findings::kFailureStatus;
  }
  if (reruns.has_no_input() && first.ending != describe({}))
    result.notes.emplace_back("the program's standard input was empty; to give it some, use a file or a pipe");

  const vary::Subject subject{.options = base,
                              .run = [&](const Options& options) { return reruns.run(options); },
                              .distinction = [&](const Options& options) { return option_words(options, &base); },
                              .command = [&](const Options& options) { return plain_command(line, options); },
                              .may_seed_from_time = may_seed_from_time(reruns.target().program())};
  int status = reruns.first_status();
  try {
    vary::Study study(subject, first, sources, result);
    for (const report::Factor factor : line.plan.factors) study.vary(factor, line.plan);
    study.finish();
    if (!result.failures.empty()) status = findings::kFailureStatus;
  } catch (const Interrupted& interrupt) {
    result.failures.emplace_back("the runs were interrupted");
    status = interrupt.status;
  }
  return result.varies() || first.report.errors() != 0 ? kFoundErrorsStatus : status;
}

}  // namespace

int run_varied(const CommandLine& line) { return with_report(line, study); }

}  // namespace warpsan::cli
