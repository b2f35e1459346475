#include "findings/transport/inbox.h"

#include <algorithm>

#include "support/lists.h"
#include "support/wire.h"

namespace warpsan::findings {
namespace {

void merge(Platform& platform, const Platform& other) {
  if (platform.devices.empty() && !other.machine.gpus.empty()) platform.machine = other.machine;
  if (platform.devices.empty()) platform.devices = other.devices;
  add_missing(platform.code_targets, other.code_targets);
  add_missing(platform.cannot_run_on, other.cannot_run_on);
}

void add(Transcript& transcript, const SharedLog::Entry& entry) {
  switch (entry.topic) {
    case SharedLog::Topic::finding:
      transcript.findings[entry.id] = {decode<Finding>(entry.payload), entry.times};
      break;
    case SharedLog::Topic::stack:
      transcript.stacks[entry.id] = decode<HostStack>(entry.payload);
      break;
    case SharedLog::Topic::consequence:
      transcript.consequences.push_back({decode<Consequence>(entry.payload), entry.times});
      break;
    case SharedLog::Topic::note:
      add_missing(transcript.notes, {decode<std::string>(entry.payload)});
      break;
    case SharedLog::Topic::platform:
      merge(transcript.platform, decode<Platform>(entry.payload));
      break;
    case SharedLog::Topic::scope:
      transcript.scopes[entry.id] = decode<Scope>(entry.payload);
      break;
    case SharedLog::Topic::sighting:
      transcript.sightings.push_back({decode<Sighting>(entry.payload), entry.times});
      break;
    case SharedLog::Topic::unfinished:
      break;
  }
}

}  // namespace

Inbox::Inbox() : file_(SharedLog::kBytes), log_(address()) {}

HostStack Inbox::stack(StackId id) const { return decode<HostStack>(log_.payload(id)); }

Progress Inbox::progress() const {
  const SharedLog::Counters& counters = log_.counters();
  const auto name = counters.kernel;
  return {counters.launches, {name.begin(), std::ranges::find(name, '\0')}, counters.block, counters.blocks};
}

Transcript Inbox::read_scope(ScopeId scope, std::map<StackId, HostStack>& stacks) const {
  using Topic = SharedLog::Topic;
  Transcript transcript{.only_scope = scope};
  std::vector<SharedLog::Entry> passed;  // A scope may repeat an earlier finding, and lie in an earlier scope.
  const StackId last_known = stacks.empty() ? 0 : stacks.rbegin()->first;
  log_.read([&](const SharedLog::Entry& entry) {
    if (entry.topic == Topic::stack) {
      if (entry.id > last_known) stacks[entry.id] = decode<HostStack>(entry.payload);
    } else if (entry.topic == Topic::finding || (entry.topic == Topic::scope && entry.id < scope)) {
      passed.push_back(entry);
    } else if (entry.id >= scope) {
      add(transcript, entry);
    }
  });
  const auto add_passed = [&](SharedLog::RecordId id) {
    const auto found = std::ranges::lower_bound(passed, id, {}, &SharedLog::Entry::id);
    if (found != passed.end() && found->id == id) add(transcript, *found);
  };

  // Other processes have scopes of their own meanwhile. Each scope comes after those around it.
  auto& scopes = transcript.scopes;
  std::erase_if(scopes, [&](const auto& each) { return each.first != scope && !scopes.contains(each.second.outer); });
  std::erase_if(transcript.sightings, [&](const auto& each) { return !scopes.contains(each.message.scope); });
  for (ScopeId id = scope; scopes.contains(id); add_passed(id)) id = scopes.at(id).outer;

  std::map<FindingId, uint64_t> times;
  for (const auto& [sighting, count] : transcript.sightings) times[sighting.finding] += count;
  for (const auto& [id, count] : times) add_passed(id);
  for (auto& [id, finding] : transcript.findings) finding.times = times[id];
  return transcript;
}

Transcript Inbox::read() const {
  Transcript transcript;
  log_.read([&](const SharedLog::Entry& entry) { add(transcript, entry); });
  const SharedLog::Counters& counters = log_.counters();
  transcript.attached = counters.attached;
  transcript.used = counters.used;
  transcript.launches = counters.launches;
  transcript.gpu_launches = counters.gpu_launches;
  transcript.lost_messages = counters.lost_records;
  return transcript;
}

}  // namespace warpsan::findings
