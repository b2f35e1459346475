// Puts a mismatch in terms of the program: which launch, which buffer, which elements.
#pragma once

#include "findings/value_difference.h"
#include "report/source/symbolizer.h"
#include "report/variation.h"
#include "vary/trial.h"

namespace warpsan::vary {

class Locator {
 public:
  /// The mismatches are of this run against another.
  Locator(const Trial& first, report::Sources& sources) : first_(first), sources_(sources), symbolizer_(first.stacks) {}

  findings::ElementType element_type(const Mismatch& mismatch);
  /// Leaves the nature of the difference to the caller.
  report::FirstDifference describe(const Mismatch& mismatch, const findings::ValueDifference& values);

 private:
  const Trial& first_;
  report::Sources& sources_;
  report::Symbolizer symbolizer_;
};

}  // namespace warpsan::vary
