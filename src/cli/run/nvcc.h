// `warpsan FILE.cu`: the build that comes before the check.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace warpsan::cli {

bool is_source_file(const std::string& path);

/// `words` are source files and nvcc flags, and after "--" the program's arguments. `targets` are the flags to
/// add if they name no GPU.
/// Builds in `folder` and returns the command that runs the result. Throws Failure.
std::vector<std::string> build(const std::vector<std::string>& words, const std::vector<std::string>& targets,
                               const std::filesystem::path& folder);

}  // namespace warpsan::cli
