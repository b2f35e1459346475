#include "cli/commands/check.h"

#include "cli/outputs.h"
#include "report/formats/text.h"
#include "report/trace.h"

namespace warpsan::cli {
namespace {

int run_and_report(const CommandLine& line, report::Report& report, report::Sources& sources) {
  std::optional<OutputFile> trace_file;
  if (!line.trace_path.empty()) trace_file.emplace(line.trace_path, "--trace", "trace", ".txt");
  RunSettings settings = settings_of(line);
  std::optional<report::TraceWriter> trace;
  if (line.options.trace) {
    settings.listener = [&](const findings::Inbox& inbox) -> findings::Listener& {
      return trace.emplace(inbox, trace_file ? trace_file->stream() : stderr);
    };
  }
  survive_being_killed();
  const Target target(line);
  Run run = run_once(target, settings, sources);
  report = std::move(run.report);
  const int error = trace ? trace->finish() : 0;
  if (error == 0 || !trace_file) return run.status;
  report.failures.emplace_back(trace_file->cannot_write(error).what());
  return run.status == kFoundErrorsStatus ? run.status : findings::kFailureStatus;
}

}  // namespace

int check(const CommandLine& line) { return with_report(line, run_and_report); }

}  // namespace warpsan::cli
