// Findings of `warpsan gpu` that refer to others: a fault and its replay, a difference and its cause.
#pragma once

#include <cstddef>
#include <map>

#include "findings/transport/inbox.h"
#include "report/causes.h"

namespace warpsan::report {

class GpuLinks {
 public:
  explicit GpuLinks(const findings::Transcript& transcript);

  /// Whether another diagnostic says all that this finding would.
  bool is_folded(findings::FindingId id) const;
  /// `positions` has the place of each finding among the causes. A fault that is folded gets that of its cause.
  void apply(Causes& causes, std::map<findings::FindingId, size_t>& positions) const;

 private:
  const findings::Transcript& transcript_;
  std::map<findings::FindingId, const findings::Replay*> by_fault_;  ///< The one that tells most.
};

}  // namespace warpsan::report
