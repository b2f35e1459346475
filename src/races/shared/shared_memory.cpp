#include "races/shared/shared_memory.h"

#include <algorithm>

#include "races/shadow/recording.h"
#include "support/align.h"

namespace warpsan::races {
namespace {

constexpr size_t kMostRacyLogs = 1024;

}  // namespace

Page& SharedMemory::at(uint64_t address, Arena& arena) {
  Page*& page = pages_[address / kPageBytes];
  if (page == nullptr) page = arena.allocate_zeroed<Page>(sizeof(Page));
  return *page;
}

void SharedMemory::access(const Access& access) {
  if (!logging_) return record(access);
  if (judge_.tally().passes_over(access)) return;
  log_.make_room();
  log_.add(access, order_.now(access.warp) - order_.floor());
  if (log_.is_full()) stop_logging();
}

void SharedMemory::record(const Access& access) {
  if (judge_.tally().passes_over(access)) return;
  SharedMemory& keeper = home_ != nullptr ? *home_ : *this;
  if (keeper.pages_.empty()) {
    const uint32_t bytes = judge_.launch().shared_bytes;
    keeper.pages_.resize(divide_up(bytes, kPageBytes));
    if (keeper.stored_.size() < bytes) keeper.stored_.resize(bytes);
  }
  Access to_copy = access;
  to_copy.memory = keeper.stored_.data() + access.address;
  Recording(keeper, judge_, keeper.arena_, to_copy).run();
}

void SharedMemory::forget_pages() {
  if (pages_.empty()) return;
  pages_.clear();
  arena_.reset();
}

void SharedMemory::sync_warp(unsigned warp, LaneMask lanes) {
  // With nothing before it, it orders nothing.
  if (!logging_ || log_.empty()) return;
  log_.add_sync_warp(warp, lanes, order_.now(warp) - order_.floor());
  if (log_.is_full()) stop_logging();
}

void SharedMemory::replay(Distance reach) {
  const Kernel& kernel = *judge_.launch().kernel;
  replayed_.start(order_.block(), order_.floor());
  judge_.follow(replayed_, reach);
  SharedLog::Reader reader(log_, kernel);
  for (const SharedLog::Entry* entry = log_.begin(); entry != log_.end(); entry = entry->next()) {
    replayed_.advance(entry->warp, entry->ticks);
    if (entry->site == SharedLog::Entry::kSyncWarp) {
      replayed_.sync_warp(entry->warp, entry->lanes);
    } else {
      record(reader.access_of(*entry));
    }
  }
  judge_.follow(order_, kernel.reach);
}

void SharedMemory::stop_logging() {
  if (!std::exchange(logging_, false)) return;
  replay(judge_.reach());
  log_.clear();
}

void SharedMemory::explain_log(Screen& screen, uint64_t hash) {
  std::vector<Case*> counted;
  judge_.transcript = &counted;
  replay(log_.has_sync_warp() ? Distance::warp : Distance::thread);
  judge_.transcript = nullptr;
  // In a flood, a log can seem clean only because its races have been reported before.
  if (counted.empty() && !judge_.tally().has_retirements()) return screen.remember_clean(hash);
  // Stores that agreed this time may differ the next.
  if (screen.racy.size() == kMostRacyLogs || !std::ranges::all_of(counted, &Race::is_error, &Case::race)) return;
  auto& counts = screen.racy[hash];
  for (Case* found : counted) {
    auto entry = std::ranges::find(counts, found, &std::pair<Case*, uint64_t>::first);
    ++(entry != counts.end() ? *entry : counts.emplace_back(found, 0)).second;
  }
}

void SharedMemory::check_log(Screen& screen) {
  const LaunchState& launch = judge_.launch();
  const uint64_t hash = log_.hash(launch.kernel->serial);
  if (screen.is_known_clean(hash)) return;
  if (const auto known = screen.racy.find(hash); known != screen.racy.end()) {
    for (const auto& [found, count] : known->second) judge_.count(*found, count);
  } else if (screen.shows_no_race(log_, *launch.kernel, launch.shared_bytes)) {
    screen.remember_clean(hash);
  } else {
    explain_log(screen, hash);
  }
}

void SharedMemory::end_interval(Screen& screen) {
  if (home_ != nullptr) return;
  if (conflict_in_block(log_.classes(), log_.classes())) check_log(screen);
  log_.clear();
  forget_pages();
  logging_ = true;
}

}  // namespace warpsan::races
