#include "cli/commands/debug.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

#include "cli/debug/dap/adapter.h"
#include "cli/debug/prompt.h"
#include "cli/failure.h"
#include "cli/outputs.h"

namespace warpsan::cli {
namespace {

void write_out(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

void take_commands(const CommandLine& line, debug::Session& session) {
  debug::Console console(session, line.colors(stdout), write_out);
  const bool is_typed = isatty(STDIN_FILENO) == 1;
  // The program must not read the commands that are still to come.
  if (!line.is_batch && !is_typed) session.streams.input = open("/dev/null", O_RDONLY | O_CLOEXEC);
  if (!line.is_batch && is_typed)
    write_out("`run` runs the program, `start` stops in its first kernel, and `help` lists the commands.\n");
  for (const std::string& command : line.debugger_commands) {
    if (console.execute(command).quits) return;
  }
  if (line.is_batch) return;
  debug::Prompt prompt(console);
  while (const std::optional<std::string> command = prompt.read_line()) {
    if (console.execute(*command).quits) return;
  }
}

}  // namespace

int debug_program(const CommandLine& line) {
  if (line.options.trace) throw Failure("--trace cannot be used with `warpsan debug`");
  if (line.speaks_dap) return debug::dap::serve(line);
  const Outputs outputs(line);
  debug::Session session(line);
  take_commands(line, session);
  session.kill();
  report::Report report = session.last_report();
  return outputs.write(report, session.sources(), session.status());
}

}  // namespace warpsan::cli
