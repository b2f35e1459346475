#include "engine/launch.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <string_view>
#include <utility>

#include "engine/access/repeats.h"
#include "engine/kernel.h"
#include "engine/race_check/launch_races.h"
#include "engine/run/grid.h"
#include "engine/run/order.h"
#include "engine/run/watch.h"
#include "memory/host_view.h"
#include "support/align.h"

namespace warpsan::engine {
namespace {

using namespace std::chrono_literals;

constexpr Grid::Clock::duration kLongestPatience = 1s;
// Watching a full device takes long, and may have only a small part of the time.
constexpr int kRunPerWatch = 10;
constexpr Grid::Clock::duration kPatienceOnceStuck = 50us;
// A spin that reads the clock may have a time limit. The clock leaps by a second, then by four, and so on for 6 days.
constexpr int kClockLeaps = 10;
// cooperative_groups keeps a size and a barrier word there.
constexpr uint64_t kGridWorkspaceBytes = 8;

void copy_addressed_parameters(const Grid& grid) {
  for (const compile::ParameterSlot& slot : grid.launch.kernel->code.parameters) {
    if (slot.copy) std::memcpy(slot.copy->data, grid.parameters.data() + slot.offset, slot.size);
  }
}

uint64_t grid_workspace(Kernel& kernel, int device) {
  if (!kernel.grid_workspace) {
    kernel.grid_workspace = kernel.memory.allocate({.kind = findings::ObjectKind::global_variable,
                                                    .size = kGridWorkspaceBytes,
                                                    .name = "grid barrier",
                                                    .device = device});
  }
  if (!kernel.grid_workspace) throw std::bad_alloc();
  return kernel.grid_workspace->address;
}

/// libcu++ reads the global timer to choose how long to sleep between polls. That is no timing of the program's.
bool only_backs_off(const Kernel& kernel) {
  bool sleeps = false;
  for (uint32_t pc = 0; pc < kernel.ops.size(); ++pc) {
    const auto* special = kernel.instruction(pc).as<compile::ReadSpecial>();
    if (special != nullptr && special->which == compile::ReadSpecial::Which::clock) return false;
    sleeps |= kernel.instruction(pc).is<compile::Sleep>();
  }
  return sleeps;
}

std::string in_block_order(Grid& grid, std::map<uint64_t, std::string> Worker::* stream) {
  std::map<uint64_t, std::string>& all = grid.workers.front().*stream;
  for (Worker& worker : grid.workers) all.merge(worker.*stream);
  std::string text;
  for (const auto& [block, printed] : all) {
    if (block <= grid.trapped_block()) text += printed;
  }
  return text;
}

/// Blocks that wait for lower ones, as in CUB's scan, count on a GPU to start those first.
uint64_t block_with_turn(const Launch& launch, uint64_t turn) {
  const uint64_t blocks = launch.grid.volume(), together = std::max<uint64_t>(launch.cluster.volume(), 1);
  if (blocks > launch.resident_blocks && launch.kernel->traced_lines->polls_global_memory()) return turn;
  return whose_turn(launch.seed, turn / together, blocks / together) * together + turn % together;
}

}  // namespace

Dim3 Launch::position_of(uint64_t block_index) const {
  if (!is_rising_order(seed)) block_index = block_with_turn(*this, block_index);
  if (cluster.volume() <= 1) return grid.position_of(block_index);
  const Dim3 clusters{grid.x / cluster.x, grid.y / cluster.y, grid.z / cluster.z};
  const Dim3 outer = clusters.position_of(block_index / cluster.volume());
  const Dim3 inner = cluster.position_of(block_index % cluster.volume());
  return {outer.x * cluster.x + inner.x, outer.y * cluster.y + inner.y, outer.z * cluster.z + inner.z};
}

void Launch::choose_blocks(uint64_t first, uint64_t last) {
  seed = 1;  // Any other order would number the blocks otherwise.
  first_block = first;
  end_block = std::min(last, grid.volume() - 1) + 1;
  if (cluster.volume() <= 1) return;
  // Clusters cut across rows and layers, so whole ones of those are taken.
  uint64_t unit = cluster.x;
  if (cluster.y > 1) unit = uint64_t{grid.x} * cluster.y;
  if (cluster.z > 1) unit = uint64_t{grid.x} * grid.y * cluster.z;
  first_block = first_block / unit * unit;
  end_block = align_up(end_block, unit);
}

uint64_t Launch::blocks_together() const {
  return kernel->code.uses_cluster ? std::max<uint64_t>(cluster.volume(), 1) : 1;
}

Execution::Execution(const Launch& launch, DeviceState& device) {
  Kernel& kernel = *launch.kernel;
  if (!kernel.traced_lines) kernel.traced_lines = std::make_shared<TracedLines>(kernel);
  const uint64_t workspace = launch.cooperative ? grid_workspace(kernel, device.ordinal) : 0;
  grid_ = std::pmr::polymorphic_allocator<>(&arena_).new_object<Grid>(launch, device, &arena_);
  grid_->workspace = workspace;
  choose_tracing();
  for (const auto& [given, classes] : grid_->races->footprint().allocations) {
    if ((classes & races::kWritingClasses) != 0 && given->defined.shadow() != nullptr)
      unwritten_outputs_.push_back(kernel.memory.nearest(given->address));
  }
}

void Execution::choose_tracing() {
  const Launch& launch = grid_->launch;
  TracedLines& lines = *launch.kernel->traced_lines;
  repeat_key_ = lines.repeats().key_of(launch);
  if (!repeat_key_.empty()) known_traces_ = Repeats::recall(repeat_key_);
  if (known_traces_ && known_traces_->is_sampled && launch.traces_all) known_traces_.reset();
  const bool traces_all = lines.is_worth_tracing(launch.grid.volume()) || launch.traces_all;
  grid_->tracing = traces_all ? Tracing::all : Tracing::sample;
  if (known_traces_) grid_->tracing = Tracing::none;
}

void Execution::keep_traces() {
  auto known = std::make_shared<KnownTraces>();
  known->traces = std::move(traces());
  known->is_sampled = is_sampled();
  for (const auto& [start, entry] : grid_->workers.front().regions.entries())
    known->allocations.push_back(entry.allocation);
  known_traces_ = known;
  Repeats::keep(std::move(repeat_key_), std::move(known));
}

Execution::~Execution() { std::destroy_at(grid_); }

bool Execution::advance(Patience patience) {
  Grid& grid = *grid_;
  if (const auto since = std::exchange(stuck_since_, std::nullopt)) {
    grid.advance_clock(std::chrono::nanoseconds(Grid::Clock::now() - *since).count());
    grid.patience = kPatienceOnceStuck;
  }
  copy_addressed_parameters(grid);
  for (int leaps = 0;;) {
    grid.run();
    if (grid.has_ended()) return true;
    const auto watched_since = Grid::Clock::now();
    Watch watch(grid);
    const bool read_clock_before = grid.clock_was_read.exchange(false);
    const bool is_stuck = watch.is_stuck();
    const bool is_timed = grid.clock_was_read.exchange(read_clock_before || grid.clock_was_read);
    if (grid.stop_requested()) {
      hang_ = watch.describe();
      hang_.interrupted = true;
      return true;
    }
    if (!is_stuck) {
      grid.patience =
          std::max(std::min(2 * grid.patience, kLongestPatience), kRunPerWatch * (Grid::Clock::now() - watched_since));
      leaps = 0;
    } else if (grid.trapped_block() != Grid::kNoBlock) {
      return true;
    } else if (grid.fill_device()) {
      continue;
    } else {
      hang_ = watch.describe();
      const bool may_be_helped = patience == Patience::wait_for_others && polls_global_memory();
      if (may_be_helped || !is_timed || leaps == kClockLeaps) break;
      grid.advance_clock(uint64_t{1'000'000'000} << (2 * leaps++));
    }
  }
  stuck_since_ = Grid::Clock::now();
  return false;
}

bool Execution::polls_global_memory() const {
  const auto is_global = [](const findings::Poll& poll) { return poll.object.id != 0; };
  return hang_.polls.size() == Watch::kMostPolls || std::ranges::any_of(hang_.polls, is_global);
}

uint64_t Execution::polled_state() {
  uint64_t hash = 0;
  for (Worker& worker : grid_->workers) {
    for (auto& [key, trace] : worker.tracer.traces) {
      const memory::Allocation& allocation = *trace.allocation;
      if (!allocation.live || (trace.line->use != streams::Use::atomic_read && !trace.line->polls)) continue;
      trace.bytes.for_each_segment([&](uint64_t segment, const streams::SegmentBytes& bytes) {
        for (const unsigned page : EachLane{bytes.pages()}) {
          const streams::Range part = bytes.hull_in(page);
          const std::byte* start = allocation.data + (streams::addresses_of(part, segment).begin - allocation.address);
          hash = 31 * hash + std::hash<std::string_view>{}({reinterpret_cast<const char*>(start), part.size()});
        }
      });
    }
  }
  return hash;
}

/// Drops the shadows of allocations that are now written throughout, and shows the host what was left for it.
void Execution::settle_memory(LaunchResult& result) {
  std::map<uint64_t, memory::Allocation*> unsettled;
  for (const auto& [start, entry] : grid_->workers.front().regions.entries()) {
    if (entry.allocation->live && entry.allocation->defined.shadow() != nullptr) {
      unsettled[entry.allocation->object.id] = entry.allocation.get();
    }
  }
  for (const auto& [id, allocation] : unsettled) {
    if (auto use = memory::hand_to_host(*allocation)) result.findings.push_back({std::move(*use)});
    allocation->defined.refresh();
  }
  for (std::shared_ptr<memory::Allocation>& output : unwritten_outputs_) {
    if (!output->live || output->defined.shadow() == nullptr) continue;
    output->last_writer = describe();
    result.unfinished.push_back(std::move(output));
  }
}

findings::LaunchInfo Execution::describe() const {
  const Launch& launch = grid_->launch;
  return {launch.kernel->info.name,    launch.grid,           launch.block,
          launch.dynamic_shared_bytes, grid_->device.ordinal, launch.stack};
}

LaunchResult Execution::finish() {
  Grid& grid = *grid_;
  LaunchResult result{.trap = grid.trap_reason(),
                      .read_clock = grid.clock_was_read && !only_backs_off(*grid.launch.kernel)};
  Worker& leader = grid.workers.front();
  for (Worker& worker : grid.workers) {
    for (const auto& block : worker.blocks()) worker.output[block->index] = block->output;
    if (&worker == &leader) continue;
    leader.log.absorb(worker.log);
    leader.regions.absorb(worker.regions);
    leader.tracer.absorb(worker.tracer);
  }
  grid.races->finish(grid.trapped_block(), result.findings);
  const bool hangs = result.trap == Trap::none && !grid.has_ended();
  for (findings::Evidence& evidence : leader.log.take(grid.trapped_block()))
    result.findings.push_back({std::move(evidence)});
  if (result.trap == Trap::none && !hangs) settle_memory(result);
  if (hangs) {
    result.trap = Trap::hang;
    result.findings.push_back({hang_});
  }

  if (result.trap != Trap::none) known_traces_.reset();  // It has not touched them all.
  if (result.findings.empty() && grid.tracing != Tracing::none && !repeat_key_.empty()) keep_traces();

  for (findings::Finding& finding : result.findings) finding.launch = describe();
  result.output = in_block_order(grid, &Worker::output);
  result.error_output = in_block_order(grid, &Worker::error_output);
  return result;
}

Traces& Execution::traces() { return known_traces_ ? known_traces_->traces : grid_->workers.front().tracer.traces; }

bool Execution::is_sampled() const {
  return known_traces_ ? known_traces_->is_sampled : grid_->tracing != Tracing::all;
}

LaunchResult run(const Launch& launch, DeviceState& device) {
  Execution execution(launch, device);
  execution.advance();
  return execution.finish();
}

}  // namespace warpsan::engine
