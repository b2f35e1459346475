#include "cli/run/progress.h"

#include <fmt/core.h>

#include <utility>

#include "cli/terminal.h"
#include "report/page.h"
#include "report/wording.h"

namespace warpsan::cli {

using namespace std::chrono_literals;

ProgressLine::~ProgressLine() { clear(); }

void ProgressLine::clear() {
  if (inbox_.progress_is_shown().exchange(false)) std::fputs(findings::kClearProgress, stderr);
}

void ProgressLine::update() {
  if (!is_capable_terminal(stderr)) return;
  const findings::Progress progress = inbox_.progress();
  const auto now = std::chrono::steady_clock::now();
  if (std::exchange(launch_, progress.launch) != progress.launch) seen_since_ = now;
  if (!inbox_.launch_is_running() || now - seen_since_ < 1s) return clear();
  const std::string kernel = function_name(progress.kernel);
  inbox_.progress_is_shown() = true;
  // It goes after whatever the program has printed, and neither wraps nor moves the cursor.
  fmt::print(stderr, "\0337\033[?7l[warpsan: {}, block {} of {}, {} s]\033[K\033[?7h\0338",
             report::printable(kernel.substr(0, kernel.find('<'))), report::number(progress.block + 1),
             report::number(progress.blocks), (now - seen_since_) / 1s);
}

}  // namespace warpsan::cli
