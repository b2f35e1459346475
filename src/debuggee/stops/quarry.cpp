#include "debuggee/stops/quarry.h"

namespace warpsan::debuggee {
namespace {

using findings::UndefinedUse;
using Kind = Quarry::Kind;

std::optional<Quarry> source_of(const UndefinedUse& use, const findings::ThreadId& user, const std::string& kernel) {
  const findings::UndefinedSource& source = use.source;
  if (source.kind != findings::UndefinedSource::Kind::memory || !source.site || source.kernel != kernel)
    return std::nullopt;
  return Quarry{.kind = Kind::undefined_load,
                .visit = {user, *source.site},
                .description = "the read of the memory that nobody wrote"};
}

std::vector<Lead> leads_to_race(const findings::RacingPair& pair) {
  using findings::RaceCause;
  Quarry race{.kind = Kind::race,
              .visit = {pair.second.thread, pair.second.site},
              .rival = Visit{pair.first.thread, pair.first.site},
              .offset = pair.offset,
              .bytes = pair.bytes};
  std::vector<Lead> leads;
  if (pair.cause == RaceCause::unordered || pair.cause == RaceCause::same_value) leads.push_back({race});
  race.is_strict = false;
  leads.push_back({race});
  return leads;
}

/// The thread at fault is the one that left the value for the host.
Leads leads_to_result(const UndefinedUse& use, const Past& past) {
  Authors authors(use.carrier_offset, 1);
  past.tell(authors, use.carrier->id);
  const remote::Writer writer = authors.finish().writers.front();
  if (writer.kind != remote::Writer::Kind::thread) return {};
  const Quarry store{.kind = Kind::access,
                     .visit = {writer.thread, writer.site},
                     .offset = use.carrier_offset,
                     .bytes = 1,
                     .description = "the store that leaves the value for the host"};
  Leads found{writer.launch_number};
  if (std::optional<Quarry> load = source_of(use, writer.thread, writer.launch.kernel)) {
    found.leads.push_back({*load, store});
    load->is_strict = false;
    found.leads.push_back({*load, store});
  }
  found.leads.push_back({store});
  return found;
}

}  // namespace

std::optional<Visit> culprit_of(const findings::Evidence& evidence) {
  return std::visit(
      []<class Each>(const Each& each) -> std::optional<Visit> {
        if constexpr (std::is_same_v<Each, findings::BadAccess>) {
          return Visit{each.sites.front().thread, each.sites.front().site};
        } else if constexpr (std::is_same_v<Each, findings::DataRace>) {
          return Visit{each.pairs.front().second.thread, each.pairs.front().second.site};
        } else if constexpr (std::is_same_v<Each, UndefinedUse>) {
          return each.site ? std::optional(Visit{each.thread, *each.site}) : std::nullopt;
        } else if constexpr (requires { Visit{each.groups.front().first, each.groups.front().site}; }) {
          if (each.groups.empty()) return std::nullopt;
          return Visit{each.groups.front().first, each.groups.front().site};
        } else if constexpr (requires { Visit{each.thread, each.site}; }) {
          return Visit{each.thread, each.site};
        } else {
          return std::nullopt;
        }
      },
      evidence);
}

Lead lead_to_logged(const findings::Evidence& evidence, const Visit& culprit, const std::string& kernel) {
  const auto* use = std::get_if<UndefinedUse>(&evidence);
  return {
      {.kind = Kind::finding, .visit = culprit, .evidence = evidence.index(), .description = "the use of the value"},
      use != nullptr ? source_of(*use, culprit.thread, kernel) : std::nullopt};
}

Leads leads_to(const findings::Finding& finding, uint64_t launch, const Past& past) {
  const findings::Evidence& evidence = finding.evidence;
  if (const auto* use = std::get_if<UndefinedUse>(&evidence);
      use != nullptr && use->as >= UndefinedUse::As::host_copy) {
    // A read by the host is reported from a signal handler, beside whatever else the runtime is doing.
    const bool can_replay = use->as != UndefinedUse::As::host_read && use->carrier;
    return can_replay ? leads_to_result(*use, past) : Leads{};
  }
  const std::optional<Visit> culprit = culprit_of(evidence);
  if (launch == 0 || !culprit) return {};
  if (const auto* race = std::get_if<findings::DataRace>(&evidence))
    return {launch, leads_to_race(race->pairs.front())};
  if (std::holds_alternative<findings::Hang>(evidence))
    return {launch, {{{.kind = Kind::deadlock, .visit = *culprit}}}};
  return {launch, {lead_to_logged(evidence, *culprit, finding.launch->kernel)}};
}

}  // namespace warpsan::debuggee
