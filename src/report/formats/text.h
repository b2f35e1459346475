#pragma once

#include <string>

#include "report/page.h"
#include "report/report.h"
#include "report/source/sources.h"

namespace warpsan::report {

/// The diagnostics, the notes and the closing line, for a terminal or a log.
std::string render_text(const Report& report, Sources& sources, bool color);

// Its parts. The headline and the verdict leave their line open.
std::string render_findings(const Report& report, Sources& sources, bool color);
void write_headline(Page& page, const Diagnostic& diagnostic);
void write_body(Page& page, const Diagnostic& diagnostic, const Report& report, Sources& sources);
void write_remarks(Page& page, const Report& report);
void write_verdict(Page& page, const Report& report);

}  // namespace warpsan::report
