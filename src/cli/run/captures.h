// Capture files, as the launcher opens and saves them.
#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "findings/transport/inbox.h"

namespace warpsan::cli {

bool is_capture(const std::string& name);

/// The command that replays it. From now on, reports show the sources that it holds. Throws Failure.
std::vector<std::string> open_capture(const std::vector<std::string>& words);

/// Takes a capture from the program, adds the lines and sources that it names, and saves it.
class CaptureOutput {
 public:
  /// Throws Failure if it could not be saved there.
  explicit CaptureOutput(std::filesystem::path path);

  /// Where the program is to write it.
  std::string address() const;
  /// Gives a note on what was saved. A file that is there stays, unless all goes well. Throws Failure.
  std::string save(const findings::Transcript& transcript) const;

 private:
  std::filesystem::path path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> received_;
};

}  // namespace warpsan::cli
