#pragma once

#include <string>

#include "report/report.h"
#include "report/sources.h"

namespace warpsan::report {

/// The diagnostics, the notes and the closing line, for a terminal or a log.
std::string render_text(const Report& report, Sources& sources, bool color);

}  // namespace warpsan::report
