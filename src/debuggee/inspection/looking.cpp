// Finding the blocks and threads that the user asks about.
#include <fmt/format.h>

#include "debuggee/inspection/inspection.h"
#include "debuggee/threads/lane_groups.h"
#include "engine/compiled/compiled_kernel.h"

namespace warpsan::debuggee {
namespace {

using remote::BlockRange;
using values::Error;

uint64_t index_within(Dim3 shape, Dim3 position, std::string_view part, std::string_view whole) {
  if (const std::optional<uint64_t> index = remote::index_in(shape, position)) return *index;
  throw Error(fmt::format("there is no such {}: the {} is ({},{},{})", part, whole, shape.x, shape.y, shape.z));
}

}  // namespace

uint64_t Inspection::index_of(Dim3 block) {
  uint64_t index = index_within(launch().grid, block, "block", "grid");
  if (launch().position_of(index) == block) return index;
  for (index = 0; launch().position_of(index) != block;) ++index;
  return index;
}

engine::Block* Inspection::running_block(uint64_t index) {
  if (const InspectedBlock* inspected = blocks_.find(index)) return inspected->block;
  for (const engine::Worker& worker : grid().workers) {
    for (const auto& block : worker.blocks()) {
      if (block && block->index == index) return block.get();
    }
  }
  return nullptr;
}

engine::Block& Inspection::block_at(Dim3 position) {
  const uint64_t index = index_of(position);
  if (engine::Block* block = running_block(index)) return *block;
  if (index < launch().first_block || index >= end_block_) throw Error("--blocks leaves that block out");
  if (index < stretch_end_ - grid().unstarted_blocks())
    throw Error("that block has ended; `rewind block N` goes back to its start");
  if (!is_alone_ || blocks_.all().empty() || twin_->plain.code.uses_cluster)
    throw Error("that block has not started, and cannot start now; stop in it with `break LINE block N`");
  note_alteration();
  InspectedBlock& started = blocks_.start(grid().workers.front(), *twin_, index);
  fetch_parameters(started, nullptr);
  return *started.block;
}

Lane Inspection::lane_of(engine::Warp& warp, unsigned lane) {
  if (warp.is_packed) warp.block->compiled->unpack(warp);
  InspectedBlock* inspected = blocks_.find(warp.block->index);
  const bool stands = standing_.warp == &warp && has_lane(standing_.lanes, lane);
  return {*twin_, warp, lane, stands ? standing_.pc : pc_of(warp, lane),
          inspected != nullptr ? &inspected->warps[warp.index].kept : nullptr};
}

Lane Inspection::lane_of(const findings::ThreadId& thread) {
  const uint64_t number = index_within(launch().block, thread.thread, "thread", "block");
  engine::Block& block = block_at(thread.block);
  engine::Warp& warp = block.warps()[number / kWarpSize];
  if (!has_lane(block.live_warps(), warp.index) || !has_lane(block.live_lanes(warp.index), number % kWarpSize))
    throw Error("that thread has exited");
  if (warp.storage == nullptr) throw Error("that thread has not started");
  return lane_of(warp, number % kWarpSize);
}

std::vector<remote::LaneGroup> Inspection::lane_groups(Dim3 block) {
  return debuggee::lane_groups(block_at(block), [&](engine::Warp& warp, unsigned lane) { return lane_of(warp, lane); });
}

std::vector<BlockRange> Inspection::block_ranges() {
  std::map<uint64_t, const engine::Block*> running;
  for (const auto& [index, inspected] : blocks_.all()) running[index] = inspected.block;
  for (const engine::Worker& worker : grid().workers) {
    for (const auto& block : worker.blocks()) {
      if (block) running[block->index] = block.get();
    }
  }
  std::vector<BlockRange> ranges;
  uint64_t next = launch().first_block;
  const auto add_until = [&](uint64_t end, BlockRange::State state) {
    if (end <= next) return;
    if (ranges.empty() || ranges.back().state != state) ranges.push_back({state, launch().position_of(next), {}, 0});
    ranges.back().last = launch().position_of(end - 1);
    ranges.back().count += end - std::exchange(next, end);
  };
  const auto add_idle_until = [&](uint64_t end) {
    add_until(std::min(end, stretch_end_ - grid().unstarted_blocks()), BlockRange::State::ended);
    add_until(end, BlockRange::State::unstarted);
  };
  for (const auto& [index, block] : running) {
    add_idle_until(index);
    add_until(index + 1, block->live_warps() != 0 ? BlockRange::State::running : BlockRange::State::ended);
  }
  add_idle_until(end_block_);
  return ranges;
}

remote::History Inspection::history(const Lane& lane, const Spot& spot, uint64_t size) {
  Authors authors(spot.offset, size);
  std::vector<const WriteLog*> logs;
  if (spot.allocation) {
    for (const Journal::Written* each : journal_.written()) {
      if (each->allocation == spot.allocation) logs.push_back(&each->log);
    }
    authors.add(*recipe_.name, logs);
    agent_.past.tell(authors, spot.allocation->object.id, purpose_.is_replay ? recipe_.name->number : UINT64_MAX);
    return authors.finish();
  }
  InspectedBlock* owner = blocks_.find(owner_of(*spot.shared, *lane.warp.block));
  if (owner == nullptr) throw Error("this block runs at full speed, and keeps no history; `rewind` it first");
  logs.push_back(&owner->shared_writes[spot.shared->shared_array]);
  authors.add(*recipe_.name, logs);
  return authors.finish();
}

}  // namespace warpsan::debuggee
