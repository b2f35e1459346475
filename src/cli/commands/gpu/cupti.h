#pragma once

#include <filesystem>
#include <string>

namespace warpsan::cli {

/// What to give dlopen for a CUPTI that a driver for this version of CUDA supports. Throws Failure.
std::string find_cupti(const std::filesystem::path& program, int cuda);

}  // namespace warpsan::cli
