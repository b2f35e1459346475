// The result of a run, ready to print: one diagnostic for each cause.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "findings/transport/inbox.h"
#include "report/diagnostic.h"
#include "report/source/sources.h"

namespace warpsan::report {

struct Report {
  std::vector<Diagnostic> diagnostics;  ///< In the order in which they first happened, but warnings last.
  std::vector<std::string> notes;
  std::vector<std::string> failures;  ///< Why the check is incomplete, apart from `unsupported` findings.
  findings::Platform platform;
  uint64_t launches = 0;              ///< On the emulator.
  uint64_t gpu_launches = 0;          ///< On a real GPU.
  std::vector<std::string> programs;  ///< One for each run.
  std::vector<Diagnostic> suppressed;
  std::vector<std::string> unused_suppressions;  ///< Where they are written.

  uint64_t count(Severity severity) const;
  uint64_t errors() const { return count(Severity::error); }
  uint64_t warnings() const { return count(Severity::warning); }
  uint64_t unsupported() const;
  bool is_complete() const { return unsupported() == 0 && failures.empty(); }
};

class Symbolizer;

Report build_report(const findings::Transcript& transcript, Sources& sources);
Report build_report(const findings::Transcript& transcript, Symbolizer& symbolizer, Sources& sources);

}  // namespace warpsan::report
