// Numbers, names and threads as reports write them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "support/dim3.h"
#include "support/symbols.h"

namespace warpsan::report {

/// "1,048,576"; numbers of up to four digits have no separator.
std::string number(uint64_t value);
/// "1 thread", "3 bad accesses", "2 copies".
std::string counted(uint64_t count, std::string_view noun);
/// "1 byte", "4000 bytes", "8,388,608 bytes (8 MiB)".
std::string bytes(uint64_t count);
/// "a" or "an", to go in front of the number.
std::string_view article(uint64_t value);
/// "(3,0,0)"
std::string coordinates(Dim3 position);
/// As a launch would write it: "256", "(16,16)", "(8,8,2)".
std::string shape(Dim3 size);
/// "a", "a and b", "a, b and c".
std::string listed(const std::vector<std::string>& items, std::string_view conjunction = "and");

/// Relative to the working directory if the file is below it.
std::string short_path(const std::string& file);

}  // namespace warpsan::report
