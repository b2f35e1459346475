// Looks for a quarry while a launch runs again.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "debuggee/stops/quarry.h"
#include "engine/access/part.h"
#include "engine/run/warp.h"

namespace warpsan::debuggee {

class Search {
 public:
  explicit Search(Lead lead) : lead_(std::move(lead)) {}

  /// Once the quarry is found, this leads to that very moment, and to its other side.
  const Lead& lead() const { return lead_; }
  Quarry::Kind kind() const { return lead_.quarry.kind; }
  std::vector<Dim3> blocks() const;

  /// Before an access, by a warp that has come to so many barriers. Gives the lane, if this is it.
  std::optional<unsigned> at_access(engine::Warp& warp, const engine::AccessSite& site, uint64_t barriers);
  bool is_finding(const findings::Evidence& evidence) const;

 private:
  /// One side's accesses so far.
  struct Seen {
    uint64_t count = 0, barriers = 0;
    findings::AccessKind kind = findings::AccessKind::read;
  };

  std::optional<unsigned> lane_that_touches(const Visit& visit, engine::Warp& warp,
                                            const engine::AccessSite& site) const;
  std::optional<unsigned> at_race(engine::Warp& warp, const engine::AccessSite& site, uint64_t barriers);
  std::optional<unsigned> at_load(engine::Warp& warp, const engine::AccessSite& site);

  Lead lead_;
  std::array<Seen, 2> seen_;
};

}  // namespace warpsan::debuggee
