#pragma once

#include <filesystem>
#include <string>

namespace warpsan::cli {

/// What to give dlopen for a CUPTI that this machine's driver supports. Throws Failure.
std::string find_cupti(const std::filesystem::path& program);

}  // namespace warpsan::cli
