// The flags that give a program PTX, lines and symbols, whatever its own build asks for.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace warpsan::building {

/// Holds the compute capability that `native` stands for, such as "90", while `warpsan build` runs.
inline constexpr const char* kBuildVariable = "WARPSAN_BUILD_TARGET";

using Words = std::vector<std::string>;

/// Whether the command, whose first word is the tool, compiles CUDA code or takes it from a compiler's cache.
bool compiles_cuda(const Words& command);

/// Leaves other tools' commands as they are, and also any that it has made.
Words with_our_flags(Words command, std::string_view capability);

}  // namespace warpsan::building
