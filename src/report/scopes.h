// The tests that a program has named, and the findings that it has said it expects.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "findings/transport/inbox.h"
#include "report/diagnostic.h"

namespace warpsan::report {

class Scopes {
 public:
  explicit Scopes(const findings::Transcript& transcript);

  /// How a finding's occurrences fall.
  struct Share {
    uint64_t expected = 0;
    std::string expectation;         ///< Where the first is written.
    std::vector<std::string> tests;  ///< Of the others.
  };
  Share share_of(findings::FindingId finding, Kind kind);

  /// Once every finding has been asked about.
  std::vector<Diagnostic> unmet_expectations() const;

 private:
  /// From the scope outwards.
  std::vector<findings::ScopeId> chain(findings::ScopeId scope) const;
  std::string test_of(findings::ScopeId scope) const;

  const findings::Transcript& transcript_;
  std::multimap<findings::FindingId, std::pair<findings::ScopeId, uint64_t>> sightings_;
  std::set<findings::ScopeId> met_;
};

}  // namespace warpsan::report
