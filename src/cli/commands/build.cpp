#include "cli/commands/build.h"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "building/flags.h"
#include "cli/failure.h"
#include "cli/run/devices.h"
#include "cli/run/nvcc.h"
#include "cli/run/run.h"
#include "cli/terminal.h"
#include "report/page.h"
#include "report/wording.h"
#include "support/argv.h"

namespace warpsan::cli {
namespace {

/// A compiler's cache sees the flags as they were, and must not take one kind of object for the other.
void keep_caches_apart(const std::string& capability) {
  for (const char* name : {"CCACHE_NAMESPACE", "SCCACHE_C_CUSTOM_CACHE_BUSTER"})
    setenv(name, fmt::format("{}warpsan-{}", variable(name), capability).c_str(), 1);
}

/// warpsan_check_tests() puts `warpsan build` before each compiler, and the whole build may be under another.
[[noreturn]] void leave_to_outer_build(std::vector<std::string> words) {
  execvp(words.front().c_str(), argv_of(words).data());
  throw Failure("cannot run `{}`: {}", words.front(), std::strerror(errno));
}

}  // namespace

int build_project(const CommandLine& line) {
  if (is_source_file(line.words.front()))
    throw Failure("`warpsan build` runs a command, such as `make` or `nvcc {}`", line.words.front());
  if (!variable(building::kBuildVariable).empty()) leave_to_outer_build(line.words);
  survive_being_killed();
  const Target target(line);
  const std::string capability = std::to_string(capabilities_of(line.options.devices).front());
  setenv(building::kBuildVariable, capability.c_str(), 1);
  keep_caches_apart(capability);

  report::Sources sources;
  const Run run = run_once(
      target, {.options = line.options, .timeout = line.timeout, .required = Required::nothing, .is_quiet = true},
      sources);
  report::Page page(line.colors(stderr));
  for (const std::string& failure : run.report.failures) page.paragraph("warpsan", report::Style::error, failure);
  if (run.ending.shell_status() == 0 && !run.transcript.used) {
    page.paragraph("warpsan", report::Style::warning,
                   "no CUDA compiler ran. Objects that were up to date keep their old flags: clean them first");
  }
  if (run.report.errors() != 0) {
    page.paragraph("warpsan", report::Style::warning,
                   fmt::format("programs that the build ran had {}; to see what, run them without `build`",
                               report::counted(run.report.errors(), "error")));
  }
  std::fputs(page.text().c_str(), stderr);
  return run.ending.cause == Ending::Cause::timeout ? findings::kFailureStatus : run.ending.shell_status();
}

}  // namespace warpsan::cli
