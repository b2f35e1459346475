#pragma once

#include <vector>

#include "preload/code_patch.h"

namespace warpsan::preload {

/// The executables and libraries that have been loaded since the last call. One that was closed and opened again is
/// new.
std::vector<Module> new_modules();

}  // namespace warpsan::preload
