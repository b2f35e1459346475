#include "debuggee/history/past.h"

#include <algorithm>
#include <map>
#include <ranges>

namespace warpsan::debuggee {
namespace {

// Roughly what an entry costs besides its logs.
constexpr uint64_t kBookkeepingBytes = 512;

/// Once its launch has ended, the program's own pages may be protected, to catch the host's accesses.
bool is_usable(const std::shared_ptr<memory::Allocation>& allocation) {
  return allocation->live && allocation->object.kind != findings::ObjectKind::registered;
}

}  // namespace

void Past::append(const std::shared_ptr<memory::Allocation>& allocation, Writes writes) {
  Object& object = objects_[allocation->object.id];
  object.allocation = allocation;
  writes.memory += kBookkeepingBytes;
  object.memory += writes.memory;
  object.writes.push_back(std::move(writes));
  while (object.writes.size() > 1 && object.memory > WriteLog::budget_for(allocation->size())) {
    object.memory -= object.writes.front().memory;
    object.writes.pop_front();
    object.has_forgotten = true;
  }
}

void Past::add(Recipe recipe, Journal& journal, std::vector<std::shared_ptr<memory::Allocation>> used) {
  std::map<std::shared_ptr<memory::Allocation>, std::vector<WriteLog>> logs;
  for (Journal::Written* each : journal.written()) {
    if (each->allocation->live) logs[each->allocation].push_back(std::move(each->log));
  }
  for (auto& [allocation, own] : logs) {
    uint64_t memory = 0;
    for (const WriteLog& log : own) memory += log.memory();
    append(allocation, {recipe.name->number, memory, LaunchWrites{recipe.name, std::move(own)}});
  }

  Undo undo = journal.take_undo();
  const uint64_t memory = undo.memory();
  const bool can_be_undone = recipe.is_repeatable && std::ranges::all_of(used, is_usable);
  undo_bytes_ += memory;
  ended_.push_back({std::move(recipe), std::move(undo), memory, std::move(used)});
  while (!ended_.empty() &&
         (!can_be_undone || ended_.size() > kMostLaunches || undo_bytes_ - memory > kMostUndoBytes)) {
    undo_bytes_ -= ended_.front().memory;
    ended_.pop_front();
  }

  stamps.forget_freed();
  const auto is_freed = [](const auto& each) {
    const auto allocation = each.second.allocation.lock();
    return !allocation || !allocation->live;
  };
  if (objects_.size() <= 2 * objects_after_sweep_) return;
  std::erase_if(objects_, is_freed);
  objects_after_sweep_ = objects_.size();
}

void Past::add(const std::shared_ptr<memory::Allocation>& allocation, HostWrite write) {
  if (write.offset == 0 && write.width == allocation->size()) objects_.erase(allocation->object.id);
  append(allocation, {launches, 0, std::move(write)});
  const auto has_used_it = [&](const Ended& each) { return std::ranges::count(each.used, allocation) != 0; };
  while (std::ranges::any_of(ended_, has_used_it)) {
    undo_bytes_ -= ended_.front().memory;
    ended_.pop_front();
  }
}

void Past::tell(Authors& authors, uint64_t allocation_id, uint64_t before_launch) const {
  const auto object = objects_.find(allocation_id);
  if (object == objects_.end()) return;
  for (const Writes& writes : std::views::reverse(object->second.writes)) {
    if (authors.are_all_known()) return;
    if (writes.after_launch >= before_launch) continue;
    if (const auto* launch = std::get_if<LaunchWrites>(&writes.what)) {
      std::vector<const WriteLog*> logs;
      logs.reserve(launch->logs.size());
      for (const WriteLog& log : launch->logs) logs.push_back(&log);
      authors.add(*launch->name, logs);
    } else {
      authors.add(std::get<HostWrite>(writes.what));
    }
  }
  if (object->second.has_forgotten) authors.add_forgotten();
}

bool Past::before_launch(uint64_t number, const std::function<void(const Recipe&)>& work) {
  const auto first = std::ranges::find(ended_, number, [](const Ended& each) { return each.recipe.name->number; });
  if (first == ended_.end() || first->recipe.name->twin.expired() || !std::ranges::all_of(first->used, is_usable))
    return false;
  const std::ranges::subrange undone(first, ended_.end());
  for (Ended& each : std::views::reverse(undone)) each.undo.exchange();
  work(first->recipe);
  for (Ended& each : undone) each.undo.exchange();
  return true;
}

}  // namespace warpsan::debuggee
