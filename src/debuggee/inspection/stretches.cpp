// Which blocks run the twin, and which run at full speed.
#include <algorithm>

#include "debuggee/inspection/inspection.h"
#include "engine/race_check/launch_races.h"
#include "engine/run/order.h"

namespace warpsan::debuggee {
namespace {

// Where blocks wait for one another, people look at several. More than these would take too long.
constexpr uint64_t kMostBlocksInspectedTogether = 64;
// A launch that cannot be replayed can show a finding only as it happens, so a small one is stepped throughout.
constexpr uint64_t kMostThreadsWithoutReplay = 1 << 14;

engine::Launch launch_for(const Recipe& recipe, Agent& agent, Inspection& inspection) {
  engine::Launch launch = recipe.launch;
  launch.parameters = recipe.parameters;
  launch.stop = &agent.interrupt();
  launch.inspector = &inspection;
  return launch;
}

/// The corners of a box that holds the blocks.
std::pair<Dim3, Dim3> box_around(const engine::Launch& launch, uint64_t first, uint64_t end) {
  Dim3 low = launch.position_of(first), high = launch.position_of(end - 1);
  const Dim3 last = launch.grid.position_of(launch.grid.volume() - 1);
  if (end - first > 1 && (!engine::is_rising_order(launch.seed) || launch.cluster.volume() > 1)) return {{}, last};
  if (low.z != high.z) std::tie(low.y, high.y) = std::pair(0, last.y);
  if (low.y != high.y || low.z != high.z) std::tie(low.x, high.x) = std::pair(0, last.x);
  return {low, high};
}

}  // namespace

Inspection::Inspection(Agent& agent, const Recipe& recipe, Purpose purpose)
    : agent_(agent),
      recipe_(recipe),
      twin_(recipe.name->twin.lock()),
      purpose_(std::move(purpose)),
      journal_(recipe.launch, agent.past.stamps, twin_->are_blocks_unordered),
      execution_(launch_for(recipe, agent, *this), *recipe.device),
      end_block_(std::min(recipe.launch.end_block, recipe.launch.grid.volume())),
      stretch_end_(recipe.launch.first_block),
      is_one_stretch_(recipe.launch.cooperative || twin_->plain.traced_lines->polls_global_memory()) {
  journal = &journal_;
  remarks_ = purpose_.remarks;
  wants_all_ = !twin_->can_be_repeated && launch().grid.volume() * launch().block.volume() <= kMostThreadsWithoutReplay;
  grid().workers.front().log.inspector = this;
  agent.watches.end_in_block(std::nullopt);
  if (!purpose_.lead) return;
  search_.emplace(*purpose_.lead);
  for (const Dim3 block : search_->blocks()) searched_blocks_.push_back(index_of(block));
}

Inspection::~Inspection() = default;

void Inspection::undo() { journal_.take_undo().exchange(); }

std::unique_ptr<Inspection> Inspection::start_again(std::unique_ptr<Inspection> last) {
  last->undo();
  Agent& agent = last->agent_;
  const Recipe& recipe = last->recipe_;
  Purpose purpose = std::move(*last->again_);
  purpose.is_replay = last->purpose_.is_replay;
  last.reset();
  auto again = std::make_unique<Inspection>(agent, recipe, std::move(purpose));
  again->has_stopped_ = true;
  return again;
}

void Inspection::follow_plan() {
  const remote::Plan& plan = agent_.plan();
  if (std::exchange(plan_version_, plan.version) != plan.version)
    breakpoints_.arm(plan, agent_.watches.asleep_until, *twin_, launch());
}

bool Inspection::wants_any(uint64_t first, uint64_t end) {
  const auto is_among = [&](uint64_t index) { return index >= first && index < end; };
  if (wants_all_ || std::ranges::any_of(searched_blocks_, is_among)) return true;
  if (search_ || end <= purpose_.first_news) return false;
  if (purpose_.writers.lower_bound(first) != purpose_.writers.lower_bound(end)) return true;
  if (agent_.stops_anywhere || stops_in_next_statement_ ||
      agent_.watches.wants_any(first, end, grid().races->footprint(), !may_scout()))
    return true;
  if (const auto started = blocks_.all().lower_bound(first); started != blocks_.all().end() && started->first < end)
    return true;
  const auto [low, high] = box_around(launch(), first, end);
  return breakpoints_.may_hit(low, high, launch().block);
}

/// Gives `end` if there is none.
uint64_t Inspection::first_wanted(uint64_t first, uint64_t end) {
  if (first == end || !wants_any(first, end)) return end;
  if (end - first == 1) return first;
  const uint64_t middle = first + (end - first) / 2;
  const uint64_t found = first_wanted(first, middle);
  return found != middle ? found : first_wanted(middle, end);
}

void Inspection::confine(uint64_t end, bool alone) { stretch_end_ = grid().confine(end, is_alone_ = alone); }

void Inspection::choose_stretch() {
  const uint64_t blocks = end_block_, together = launch().blocks_together();
  const uint64_t wanted = first_wanted(stretch_end_, blocks) / together * together;
  if (is_one_stretch_) {
    wants_all_ |= wanted != blocks && blocks <= kMostBlocksInspectedTogether;
    confine(blocks, wanted != blocks);
  } else if (wanted == stretch_end_) {
    confine(wanted + together, true);
  } else {
    if (may_scout() && !search_) scouted_from_ = std::max(stretch_end_, purpose_.first_news);
    confine(wanted, false);
  }
}

/// Stepping every block for the sake of a watch point is slow. So they run at full speed first, and the launch starts
/// again only if the journal shows that some have written there.
bool Inspection::may_scout() {
  return purpose_.may_scout && recipe_.is_repeatable && !is_altered_ && !is_one_stretch_ &&
         engine::is_rising_order(launch().seed) && launch().cluster.volume() <= 1;
}

void Inspection::look_for_watched_writes() {
  const std::optional<uint64_t> first = std::exchange(scouted_from_, std::nullopt);
  if (!first || agent_.watches.empty()) return;
  std::set<uint64_t> writers;
  for (const Journal::Written* each : journal_.written()) {
    agent_.watches.for_each_store(*each->allocation, each->log, [&](const WriteLog::Store& store) {
      if (const uint64_t index = index_of(store.block); index >= *first && !purpose_.writers.contains(index))
        writers.insert(index);
    });
  }
  const bool has_gaps = std::ranges::any_of(journal_.written(), [&](const Journal::Written* each) {
    return each->log.forgotten_until() != 0 && agent_.watches.watches_writes_to(*each->allocation);
  });
  if (writers.empty() && !has_gaps) return;
  // If others have written than the last time, that depends on the order of the blocks.
  again_ = {.first_news = *first, .writers = std::move(writers), .may_scout = purpose_.writers.empty() && !has_gaps};
  abandon();
}

std::unique_ptr<engine::Block> Inspection::start_block(engine::Worker& worker, uint64_t index) {
  if (!is_alone_ || worker.number != 0) return nullptr;
  InspectedBlock* block = blocks_.find(index);
  const uint64_t together = launch().blocks_together(), first = index / together * together;
  if (block == nullptr && first_wanted(first, first + together) != first + together)
    block = &blocks_.start(worker, *twin_, index);
  return block != nullptr ? std::move(block->out_of_turn) : nullptr;
}

void Inspection::end_block(std::unique_ptr<engine::Block> block) {
  agent_.watches.end_in_block(block->index);
  if (step_ && step_->warp().block == block.get()) step_.reset();
  blocks_.end(std::move(block));
}

/// The launcher repeats an interrupt until the program stops. The first lets short blocks end, so that the stop is in
/// one that has its variables. The second stops long ones where they are.
void Inspection::answer_interrupt() {
  if (purpose_.is_replay && search_) return abandon();
  agent_.stops_anywhere = remote::Reason::interrupt;
  search_.reset();
  if (grid().has_ended()) return;
  if (!std::exchange(is_draining_, true)) {
    const bool has_helpers = grid().workers.size() > 1 && !is_alone_;
    return confine(has_helpers && !is_one_stretch_ ? 0 : stretch_end_, !has_helpers);
  }
  for (const engine::Worker& worker : grid().workers) {
    for (const auto& block : worker.blocks()) {
      for (const engine::Warp& warp : block->warps()) {
        const LaneMask lanes =
            warp.storage != nullptr ? warp.live & ~warp.lanes_in(engine::Group::State::at_barrier) : 0;
        if (lanes != 0) return stop_in({.reason = remote::Reason::interrupt}, warp.thread(first_lane(lanes)));
      }
    }
  }
}

void Inspection::abandon() {
  is_abandoned_ = true;
  grid().trap(0, engine::Trap::hang);
  for (const engine::Worker& worker : grid().workers) {
    for (const auto& block : worker.blocks()) block->abandon();
  }
  for (const auto& [index, inspected] : blocks_.all()) inspected.block->abandon();
}

bool Inspection::is_over() {
  if (grid().trapped_block() != engine::Grid::kNoBlock) return true;
  const bool is_in_vain = search_ && purpose_.is_replay && stretch_end_ > std::ranges::max(searched_blocks_);
  return grid().has_ended() && (stretch_end_ == end_block_ || is_in_vain);
}

bool Inspection::advance(engine::Patience patience) {
  const uint64_t blocks = end_block_;
  follow_plan();
  if (stretch_end_ == launch().first_block) choose_stretch();
  while (!is_abandoned_) {
    if (!execution_.advance(patience)) {
      if (stretch_end_ != blocks) {
        confine(blocks, is_alone_);
        continue;
      }
      if (search_ && search_->kind() == Quarry::Kind::deadlock) stop_in(arrive(), purpose_.lead->quarry.visit.thread);
      return is_abandoned_;
    }
    if (grid().has_ended()) look_for_watched_writes();
    if (is_abandoned_) break;
    if (agent_.interrupt().exchange(false)) {
      answer_interrupt();
    } else if (is_over()) {
      break;
    } else if (grid().has_ended()) {
      choose_stretch();
    }
  }
  return true;
}

}  // namespace warpsan::debuggee
