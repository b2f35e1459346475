// A moment to find by running a launch again.
//
// Most findings are known too late to stop at: their blocks ran at full speed, races are judged at the end of a launch,
// and an uninitialised result is reported once it reaches the host. Their evidence says where to look.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "debuggee/history/past.h"
#include "findings/finding.h"

namespace warpsan::debuggee {

/// A thread at an instruction.
struct Visit {
  findings::ThreadId thread;
  findings::DeviceSite site;
};

struct Quarry {
  enum class Kind : uint8_t {
    block_start,
    finding,         ///< Of that type of evidence.
    access,          ///< To those bytes.
    race,            ///< Whichever of the two accesses comes second.
    undefined_load,  ///< By the thread, or by any of its block.
    deadlock,
  };

  Kind kind = Kind::block_start;
  Visit visit;
  std::optional<Visit> rival;
  size_t evidence = 0;
  uint64_t offset = 0, bytes = UINT32_MAX;
  uint64_t earlier_accesses = 0;  ///< Like ones, which are to pass.
  bool is_strict = true;          ///< No barrier lies between a race's accesses; or the load is that thread's.
  std::string description;        ///< "the read that ...".
};

/// `other` is where the command of that name goes from there.
struct Lead {
  Quarry quarry;
  std::optional<Quarry> other;
};

struct Leads {
  uint64_t launch = 0;
  std::vector<Lead> leads;  ///< The best first.
};

/// Its thread and instruction, if it has them.
std::optional<Visit> culprit_of(const findings::Evidence& evidence);
/// For one that the engine logs at the instruction.
Lead lead_to_logged(const findings::Evidence& evidence, const Visit& culprit, const std::string& kernel);
/// `launch` is the one whose finding it is, or 0 for one of the host's.
Leads leads_to(const findings::Finding& finding, uint64_t launch, const Past& past);

}  // namespace warpsan::debuggee
