#include "cli/commands/sanitizer/sanitizer.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "cli/commands/sanitizer/flags.h"
#include "cli/commands/sanitizer/xml.h"
#include "cli/outputs.h"

namespace warpsan::cli {
namespace {

constexpr std::string_view kUsage = R"(Usage: compute-sanitizer [options] PROGRAM [args]

This is warpsan, which takes compute-sanitizer's options and runs the program on the CPU.

  --tool memcheck|racecheck|initcheck|synccheck   show only its findings (default: those of all four)
  --leak-check full|no                            count leaks as errors (default: no)
  --report-api-errors all|explicit|no
  --error-exitcode N                              the exit status if there are errors (default: the program's)
  --log-file FILE                                 in place of standard output; may hold %p and %q{VARIABLE}
  --kernel-name, --kernel-name-exclude FILTERS    kne=NAME, kns=PART or regex=PATTERN, of mangled names
  -s, --launch-skip N; -c, --launch-count N
  --print-limit N; --print-level LEVEL; --prefix TEXT; -q, --quiet
  --target-processes all|application-only
  --require-cuda-init yes|no
  --suppressions FILE.xml

warpsan's own options come from warpsan.toml.
)";

RunSettings settings_for(const SanitizerFlags& flags, const CommandLine& line) {
  RunSettings settings = settings_of(line);
  settings.options.launches = flags.launches;
  if (!flags.requires_cuda) settings.required = Required::nothing;
  for (const std::string& file : flags.suppression_files)
    std::ranges::move(read_xml_suppressions(file), std::back_inserter(settings.suppressions));
  if (!flags.checks_children)
    settings.prepare = [] { setenv(findings::kOnlyProcessVariable, std::to_string(getpid()).c_str(), 1); };
  return settings;
}

}  // namespace

int stand_in_for_sanitizer(const CommandLine& line) {
  const SanitizerFlags flags = parse_sanitizer_flags(line.words);
  if (flags.wants_help || flags.wants_version) {
    fmt::print("{}", flags.wants_help ? kUsage : "warpsan " WARPSAN_VERSION ", standing in for compute-sanitizer\n");
    return 0;
  }
  if (flags.command.empty()) throw Failure("name a program to check; see `compute-sanitizer --help`");
  const RunSettings settings = settings_for(flags, line);
  const OutputFile log(flags.log_file, "--log-file", "log", ".log");
  const Outputs outputs(line);
  CommandLine program = line;
  program.words = flags.command;
  survive_being_killed();
  const Target target(program);
  log.write(report::sanitizer_banner(flags.style));

  report::Sources sources;
  Run run = run_once(target, settings, sources);
  report::keep_what_is_asked_for(run.report, flags.style);
  int status = run.ending.shell_status();
  if (run.report.unsupported() != 0 || (status == 0 && !run.report.is_complete())) status = findings::kFailureStatus;
  if (run.report.errors() != 0 && flags.error_status != 0) status = flags.error_status;
  status = outputs.write(run.report, sources, status);
  log.write(render_for_sanitizer(run.report, sources, flags.style));
  return status;
}

}  // namespace warpsan::cli
