#pragma once

#include <string>
#include <vector>

namespace warpsan::cli {

/// The profiles in a list such as "H100,t4": each a built-in name, or an absolute path that holds in any process.
/// Throws Failure or device::BadProfile.
std::vector<std::string> parse_devices(const std::string& list);

/// The nvcc flags that give code for these devices, or for the default one if there are none.
std::vector<std::string> target_flags(const std::vector<std::string>& devices);

}  // namespace warpsan::cli
