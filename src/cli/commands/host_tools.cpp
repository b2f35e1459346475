#include "cli/commands/host_tools.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <map>

#include "cli/outputs.h"
#include "cli/run/programs.h"
#include "cli/run/temporary_folder.h"
#include "report/formats/text.h"
#include "support/host_tools.h"

namespace warpsan::cli {
namespace {

/// Runs the tool with `options`, and then the user's own, which can therefore undo them.
CommandLine with_tool(CommandLine line, const std::string& tool, const std::vector<std::string>& options) {
  if (!search_path(tool)) throw Failure("there is no `{0}` on PATH; install the package `{0}`", tool);
  line.words.insert(line.words.begin(), options.begin(), options.end());
  line.words.insert(line.words.begin(), tool);
  return line;
}

int run_tool(const CommandLine& line, const RunSettings& settings, report::Report& report, report::Sources& sources) {
  Run run = run_once(Target(line), settings, sources);
  report = std::move(run.report);
  return run.status;
}

/// Whoever sits at gdb's prompt needs each finding now, not on leaving.
class LiveFindings {
 public:
  explicit LiveFindings(const CommandLine& line) : line_(line) {}

  void show_new(const findings::Inbox& inbox) {
    if (!inbox.has_findings()) return;
    const findings::Transcript transcript = inbox.read();
    if (transcript.findings.size() == received_) return;
    received_ = transcript.findings.size();
    report::Sources sources;
    report::Report report = report::build_report(transcript, sources);
    report::suppress(report, line_.suppressions, sources);
    // Those of one severity keep their order.
    std::map<report::Severity, size_t> counts;
    std::erase_if(report.diagnostics,
                  [&](const report::Diagnostic& each) { return ++counts[each.severity] <= shown_[each.severity]; });
    shown_ = counts;
    if (report.diagnostics.empty()) return;
    fmt::print(stderr, "\n{}", report::render_findings(report, sources, line_.colors(stderr)));
  }

 private:
  const CommandLine& line_;
  uint64_t received_ = 0;
  std::map<report::Severity, size_t> shown_;
};

int debug_and_report(const CommandLine& line, report::Report& report, report::Sources& sources) {
  RunSettings settings = settings_of(line);
  settings.required = line.required.value_or(Required::nothing);
  settings.is_quiet = true;
  // gdb 13 loses track of a process that exits while it has other threads, so there are none unless asked for.
  settings.options.workers = std::max(settings.options.workers, 1U);
  LiveFindings live(line);
  if (isatty(STDERR_FILENO) == 1) settings.on_glance = [&](const findings::Inbox& inbox) { live.show_new(inbox); };
  // Ctrl-C belongs to gdb.
  settings.prepare = [inherited = std::signal(SIGINT, SIG_IGN)] { std::signal(SIGINT, inherited); };
  setenv(kGdbVariable, "1", 1);
  bool was_cut_off = false;
  settings.follow_up = [&](const findings::Inbox& inbox) { was_cut_off = inbox.launch_is_running(); };
  const int status =
      run_tool(with_tool(line, "gdb", {"-iex", "set print thread-events off"}), settings, report, sources);
  if (was_cut_off) report.failures.emplace_back("the program was killed while a kernel ran");
  return status_for(report, status);
}

/// warpsan keeps its state until the process ends, and a kernel may compute with whatever the host has copied to it.
/// The program's own callbacks run below warpsan on the stack, so none of these matches all that is called from there.
std::string valgrind_suppressions() {
  std::string text;
  const auto add = [&](std::string_view kind, std::string_view frames) {
    text += fmt::format("{{\nwarpsan\nMemcheck:{}\n{}\n}}\n", kind, frames);
  };
  for (const char* kind : {"Cond", "Value1", "Value2", "Value4", "Value8", "Value16", "Value32"})
    add(kind, "...\nfun:_ZN7warpsan6engine*");
  add("Addr8", "fun:_ZN7warpsan7runtime16find_host_buffer*");  // It looks for malloc's header.
  add("Leak", "obj:*/vgpreload_*\nobj:*/libwarpsan.so");
  add("Leak", "...\nfun:pthread_create*\nobj:*/libwarpsan.so");
  for (const char* part : {"3ptx", "6engine", "7preload", "9libraries", "8findings"})
    add("Leak", fmt::format("...\nfun:_ZN7warpsan{}*", part));
  return text;
}

int check_and_report(const CommandLine& line, report::Report& report, report::Sources& sources) {
  survive_being_killed();
  const TemporaryFolder folder;
  const std::filesystem::path suppressions = folder.path() / "warpsan.supp";
  std::ofstream(suppressions) << valgrind_suppressions();
  RunSettings settings = settings_of(line);
  // valgrind runs one thread at a time. Blocks that wait for each other still get one each, and must take turns.
  // Its usual 12 frames would end inside warpsan, short of the program's own call.
  if (settings.options.workers == 0) settings.options.workers = 1;
  const std::vector<std::string> options{"--suppressions=" + suppressions.string(), "--fair-sched=yes",
                                         "--max-threads=5000", "--num-callers=40"};
  return run_tool(with_tool(line, "valgrind", options), settings, report, sources);
}

}  // namespace

int run_in_gdb(const CommandLine& line) { return with_report(line, debug_and_report); }

int run_in_valgrind(const CommandLine& line) { return with_report(line, check_and_report); }

}  // namespace warpsan::cli
