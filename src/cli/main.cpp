#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <exception>

#include "cli/command_line.h"
#include "report/page.h"

namespace {

/// Or a report file would get the number of a closed stream, and what is written to that. The program finds it closed.
void occupy_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY | O_CLOEXEC);
  }
}

}  // namespace

int main(int argc, char** argv) {
  occupy_closed_streams();
  try {
    const warpsan::cli::CommandLine line = warpsan::cli::parse_command_line(argc, argv);
    return line.action(line);
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "warpsan: %s\n", warpsan::report::printable(failure.what()).c_str());
    return warpsan::findings::kFailureStatus;
  }
}
