#include "cli/run/target.h"

#include "cli/failure.h"
#include "cli/options.h"
#include "cli/run/captures.h"
#include "cli/run/devices.h"
#include "cli/run/nvcc.h"
#include "cli/run/programs.h"

namespace warpsan::cli {

Target::Target(const CommandLine& line, Venue venue) : name_(line.words.front()) {
  for (const std::string& word : line.words) description_ += (description_.empty() ? "" : " ") + shell_word(word);
  if (is_capture(name_)) {
    command_ = open_capture(line.words);
  } else {
    if (line.options.blocks && venue == Venue::emulator)
      throw Failure("--blocks is for `warpsan gpu`, and for captures");
    const std::vector<std::string> devices = venue == Venue::gpu ? std::vector<std::string>{} : line.options.devices;
    if (devices.empty()) adopt_local_machine();
    command_ = is_source_file(name_)
                   ? build(line.words, target_flags(devices, line.plan.devices), folder_.emplace().path())
                   : line.words;
  }
  program_ = find_checkable_program(command_.front());
  venue == Venue::gpu ? preload_gpu_library() : preload_library();
}

}  // namespace warpsan::cli
