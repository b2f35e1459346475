// The result of a run, ready to print: one diagnostic for each cause.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "findings/inbox.h"
#include "report/diagnostic.h"
#include "report/sources.h"

namespace warpsan::report {

struct Report {
  std::vector<Diagnostic> diagnostics;  ///< In the order in which they first happened, but warnings last.
  std::vector<std::string> notes;
  std::vector<std::string> failures;  ///< Why the check is incomplete, apart from `unsupported` findings.
  findings::Platform platform;
  uint64_t launches = 0;
  uint64_t errors = 0, warnings = 0, unsupported = 0;

  bool is_complete() const { return unsupported == 0 && failures.empty(); }
};

Report build_report(const findings::Transcript& transcript, Sources& sources);

}  // namespace warpsan::report
