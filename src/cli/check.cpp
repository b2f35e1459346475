#include "cli/check.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <utility>

#include "cli/build.h"
#include "cli/failure.h"
#include "cli/process_tree.h"
#include "cli/programs.h"
#include "findings/inbox.h"
#include "report/json.h"
#include "report/text.h"

namespace warpsan::cli {
namespace {

using namespace std::chrono_literals;
using findings::kFailureStatus;

constexpr int kFoundErrorsStatus = 66;
constexpr int kSignalStatus = 128;  ///< Plus the signal's number, as in shells.
constexpr Seconds kPatience = 2s;   ///< Between looks at a long run, and for a stopped launch to say where it was.

/// Opened before the run, so that a bad path costs no run and an old report cannot pass for a new one.
class JsonFile {
 public:
  explicit JsonFile(const std::string& path) : path_(path) {
    if (is_source_file(path) || is_elf_file(path)) {
      throw Failure("--json would overwrite `{}`, which is code; name the report's file first", path);
    }
    file_.reset(path == "-" ? stdout : std::fopen(path.c_str(), "we"));
    if (!file_) throw cannot_write();
  }

  void write(const std::string& text) {
    if (std::fputs(text.c_str(), file_.get()) < 0 || std::fflush(file_.get()) != 0) throw cannot_write();
  }

 private:
  struct Close {
    void operator()(FILE* file) const { std::fclose(file); }
  };

  Failure cannot_write() const {
    return Failure("cannot write the JSON report to `{}`: {}", path_, std::strerror(errno));
  }

  std::string path_;
  std::unique_ptr<FILE, Close> file_;
};

/// Findings are shown at the end, where each cause has its full count. Someone who is watching learns of them sooner.
Ending watch(ProcessTree& tree, const findings::Inbox& inbox, std::optional<Seconds> timeout) {
  const auto start = std::chrono::steady_clock::now();
  const auto time_left = [&] {
    return timeout ? *timeout - Seconds(std::chrono::steady_clock::now() - start) : kPatience;
  };
  bool told_of_findings = isatty(STDERR_FILENO) != 1, told_of_children = false;
  while (true) {
    if (const std::optional<Ending> ending = tree.wait(std::min(kPatience, time_left()))) return *ending;
    if (time_left() <= 0s) return {Ending::Cause::timeout};
    if (inbox.has_findings() && !std::exchange(told_of_findings, true)) {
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
int account_for_ending(const Ending& ending, const CommandLine& line, report::Report& report) {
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
          fmt::format("the program was stopped at the --timeout of {:g} s", line.timeout->count()));
      return kFailureStatus;
  }
  return kSignalStatus + ending.number;
}

/// Returns the exit status.
int run(const CommandLine& line, report::Sources& sources, report::Report& report) {
  std::optional<TemporaryFolder> folder;
  const std::vector<std::string> command = is_source_file(line.words.front())
                                               ? build(line.words, line.options.devices, folder.emplace().path())
                                               : line.words;
  const std::filesystem::path program = find_checkable_program(command.front());

  findings::Inbox inbox;
  setenv(findings::kChannelVariable, inbox.address().c_str(), 1);
  line.options.export_to_environment();
  preload_library();
  ProcessTree tree(program, command);
  const Ending ending = watch(tree, inbox, line.timeout);
  if (ending.cause == Ending::Cause::interrupt || ending.cause == Ending::Cause::timeout) stop(tree, inbox);

  const findings::Transcript transcript = inbox.read();
  report = report::build_report(transcript, sources);
  const int own_status = account_for_ending(ending, line, report);
  if (ending.cause == Ending::Cause::exit && !transcript.used && transcript.findings.empty()) {
    report.failures.push_back(
        fmt::format(fmt::runtime(transcript.attached ? "`{}` ended without making a CUDA call"
                                                     : "`{}` is not a CUDA program, and started none"),
                    line.words.front()));
  }
  if (report.errors != 0) return kFoundErrorsStatus;
  if (report.unsupported != 0) return kFailureStatus;
  return own_status == 0 && !report.is_complete() ? kFailureStatus : own_status;
}

}  // namespace

int check(const CommandLine& line) {
  std::optional<JsonFile> json;
  if (line.json_path) json.emplace(*line.json_path);

  report::Sources sources;
  report::Report report;
  int status = kFailureStatus;
  try {
    status = run(line, sources, report);
  } catch (const std::exception& failure) {
    if (json) json->write(report::render_json({.failures = {failure.what()}}, status));
    throw;
  }

  // The JSON goes first, since a closed pipe on standard error ends warpsan.
  try {
    if (json) json->write(report::render_json(report, status));
  } catch (const Failure& failure) {
    report.failures.emplace_back(failure.what());
    if (status != kFoundErrorsStatus) status = kFailureStatus;
  }
  std::fputs(report::render_text(report, sources, line.color).c_str(), stderr);
  return status;
}

}  // namespace warpsan::cli
