// `warpsan FILE.cu`: the build that comes before the check.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace warpsan::cli {

bool is_source_file(const std::string& path);

/// A folder that only this user can enter, and that goes with its contents, even if warpsan is killed.
class TemporaryFolder {
 public:
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  int sweeper_ = -1, lifeline_ = -1;
};

/// `words` are source files and nvcc flags, and after "--" the program's arguments. `targets` are the flags to
/// add if they name no GPU.
/// Builds in `folder` and returns the command that runs the result. Throws Failure.
std::vector<std::string> build(const std::vector<std::string>& words, const std::vector<std::string>& targets,
                               const std::filesystem::path& folder);

}  // namespace warpsan::cli
