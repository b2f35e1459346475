#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "cli/command_line.h"
#include "cli/run/temporary_folder.h"

namespace warpsan::cli {

/// What runs the kernels.
enum class Venue : bool { emulator, gpu };

/// The program that a command line names, built if it is source; or the one that replays a capture.
/// A process of warpsan's has one at most.
class Target {
 public:
  /// Throws Failure.
  explicit Target(const CommandLine& line, Venue venue = Venue::emulator);

  const std::string& name() const { return name_; }
  /// With its arguments.
  const std::string& description() const { return description_; }
  const std::filesystem::path& program() const { return program_; }
  const std::vector<std::string>& command() const { return command_; }

 private:
  std::string name_, description_;
  std::optional<TemporaryFolder> folder_;
  std::vector<std::string> command_;
  std::filesystem::path program_;
};

}  // namespace warpsan::cli
