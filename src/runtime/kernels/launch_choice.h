#pragma once

#include <string>

#include "runtime/runtime.h"

namespace warpsan::runtime {

/// Whether the options want the findings of this launch. To be asked once for each.
bool is_chosen(Runtime& runtime, const std::string& kernel);

}  // namespace warpsan::runtime
