// Under `warpsan build`, a compiler starts again with other flags, by whatever path the build has called it.
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "building/flags.h"
#include "findings/options.h"
#include "findings/transport/channel.h"
#include "support/argv.h"

namespace warpsan::preload {
namespace {

/// A build's server, such as sccache's, may outlive `warpsan build`. The compilers that it starts then are left alone.
bool build_goes_on() {
  const char* launcher = std::getenv(findings::kChannelVariable);
  return launcher != nullptr && access(launcher, F_OK) == 0;
}

[[gnu::constructor]] void restart_compiler(int count, char** words) {
  const char* capability = std::getenv(building::kBuildVariable);
  if (capability == nullptr || count == 0 || !build_goes_on()) return;
  building::Words command(words, words + count);
  if (building::compiles_cuda(command)) findings::Channel::instance().mark_used();

  // The name that it was given may be that of a link to a cache, which will start the real one.
  std::error_code unreadable;
  const std::filesystem::path program = std::filesystem::read_symlink("/proc/self/exe", unreadable);
  command.front() = program;
  building::Words changed = building::with_our_flags(command, capability);
  if (changed == command) return;
  changed.front() = words[0];
  execv(program.c_str(), argv_of(changed).data());
}

}  // namespace
}  // namespace warpsan::preload
