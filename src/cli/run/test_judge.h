// Answers a test framework's listener while the program runs.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "findings/transport/inbox.h"
#include "report/source/sources.h"
#include "report/source/symbolizer.h"
#include "report/suppressions.h"

namespace warpsan::cli {

/// It keeps symbols and sources from one test to the next, since loading them takes longer than most tests do.
class TestJudge {
 public:
  TestJudge(const findings::Inbox& inbox, const std::vector<report::Suppression>& suppressions)
      : inbox_(inbox), suppressions_(suppressions) {}

  /// Empty unless the test is to fail.
  std::string report_on(findings::ScopeId test);

 private:
  const findings::Inbox& inbox_;
  const std::vector<report::Suppression>& suppressions_;
  std::map<findings::StackId, findings::HostStack> stacks_;
  report::Symbolizer symbolizer_{stacks_};
  report::Sources sources_;
};

}  // namespace warpsan::cli
