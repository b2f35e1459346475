#pragma once

#include <string_view>

#include "capture/capture.h"

namespace warpsan::capture {

/// What no GPU could have recorded, as a clause; empty if there is nothing.
std::string_view flaw_in(const Capture& capture);

}  // namespace warpsan::capture
