// Decides what the differences between two runs amount to. docs/vary.md has the rules.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "vary/locate.h"
#include "vary/output.h"

namespace warpsan::vary {

/// What differs between runs that have the same options.
struct Noise {
  OutputNoise output;
  std::set<std::string> series;
  bool ending = false;

  void learn(const Trial& a, const Trial& b);
};

/// The first run against one in which a factor was changed.
class Comparison {
 public:
  struct Side {
    const Trial& trial;
    Gpu gpu;
  };

  Comparison(report::Factor factor, Side first, Side varied, const Noise& noise);

  /// Whether anything differs that a user would see, or that a finding may explain.
  bool shows() const;
  /// Whether buffers differ in a way that is worth a word even so.
  bool has_quiet_differences() const;
  bool reaches_host() const;
  /// The few whose values decide the outcome.
  std::vector<const Mismatch*> suspects() const;

  /// From the contents that later runs with the same options have sent. Leaves out the command.
  report::Variation judge(const Record& first_again, const Record& varied_again, Locator& locator) const;

 private:
  struct Suspect {
    const Mismatch* mismatch;
    findings::ValueDifference values;
    report::FirstDifference::Nature nature;
    bool is_explained;
  };

  bool ending_differs() const { return !noise_.ending && first_.trial.ending != varied_.trial.ending; }
  OutputDifference compare_output() const;
  bool is_explained(const findings::Effect& effect) const;
  bool follows_atomics(const Mismatch& mismatch) const;
  std::vector<Suspect> examine(const Record& first_again, const Record& varied_again, Locator& locator) const;
  report::Variation::Outcome outcome_of(const std::vector<Suspect>& suspects) const;

  report::Factor factor_;
  Side first_, varied_;
  const Noise& noise_;
  std::vector<Mismatch> mismatches_;
  std::vector<report::Diagnostic> causes_, new_errors_;
  OutputDifference output_;
};

}  // namespace warpsan::vary
