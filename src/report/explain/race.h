// What the explainer of a data race and its advice share.
#pragma once

#include <string>

#include "findings/evidence/race.h"
#include "report/context.h"
#include "report/diagnostic.h"

namespace warpsan::report {

/// The pair of accesses that a report explains.
struct RaceScene {
  enum class Between : uint8_t { lanes, warps, blocks };

  const findings::DataRace& race;
  const findings::RacingPair& pair;
  const Context& context;
  Place first, second;
  Between between;
  std::string element;  ///< "`tile[3]`"
};

/// Fills in the headline, what a GPU would do, the help and the notes.
void advise_on_race(const RaceScene& scene, Diagnostic& diagnostic);
/// The same where nothing in the program tries to order the two accesses.
void advise_on_unordered(const RaceScene& scene, Diagnostic& diagnostic);

/// An edit beside the statement at `place`, if that is a whole line of its own.
std::optional<Edit> edit_beside(const Place& place, Edit::Action action, std::string text, const Context& context);

/// Of the pairs with the best-known cause: a read against a write says more than two writes, and the threads that are
/// farthest apart need the strongest cure.
const findings::RacingPair& pair_to_explain(const findings::DataRace& race, const Context& context);

}  // namespace warpsan::report
