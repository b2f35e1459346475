#pragma once

#include <filesystem>

namespace warpsan::cli {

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

}  // namespace warpsan::cli
