// `warpsan explain`, which prints the sections of docs/checks.md.
#pragma once

#include <string>
#include <vector>

namespace warpsan::cli {

/// The page on each of the kinds, or a list of all kinds if none is named. Throws Failure.
std::string explain_kinds(const std::vector<std::string>& kinds);

}  // namespace warpsan::cli
