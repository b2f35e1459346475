#pragma once

#include <atomic>

#include "findings/finding.h"

namespace warpsan::findings {

/// In a debugged process, it is called with each finding once that has been sent.
inline constinit std::atomic<void (*)(const Finding&)> after_report = nullptr;

}  // namespace warpsan::findings
