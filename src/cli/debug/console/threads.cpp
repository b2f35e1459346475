// The commands that select blocks, warps and lanes, and say where they are.
#include <algorithm>
#include <array>

#include "cli/debug/console/commands.h"
#include "report/wording.h"
#include "support/align.h"
#include "support/number_ranges.h"

namespace warpsan::cli::debug {
namespace {

using remote::LaneGroup;
using State = LaneGroup::State;

constexpr size_t kMostBlocksDescribed = 32;

std::string state_of(const LaneGroup& group, const report::Place& place) {
  const std::string awaited = group.waits_for.empty() ? "" : " for " + group.waits_for;
  switch (group.state) {
    case State::running:
      return "can run";
    case State::diverged:
      return "diverged, waiting for its turn";
    case State::looping:
      return place.library_call.empty() ? "in a loop" : "waiting in " + place.library_call;
    case State::at_barrier:
      return "waiting at the barrier" + awaited;
    case State::at_collective:
      return fmt::format("waiting in {}{}", place.library_call.empty() ? "a warp-wide instruction" : place.library_call,
                         awaited);
    case State::unstarted:
      return "not started";
    case State::exited:
      break;
  }
  return "exited";
}

std::string whereabouts(Workspace& work, const LaneGroup& group) {
  const report::Place place = work.session.place_of(group.site);
  return (place.frames.empty() ? "" : name_of(place.frames.front()) + ": ") + state_of(group, place);
}

void show_groups(Workspace& work, const std::vector<LaneGroup>& groups) {
  struct Row {
    LaneMask warps = 0, lanes = 0;
    std::string text;
  };
  const uint64_t own = work.thread_number();
  std::vector<Row> rows;
  for (const LaneGroup& group : groups) {
    std::string text = whereabouts(work, group);
    auto same =
        std::ranges::find_if(rows, [&](const Row& row) { return row.lanes == group.lanes && row.text == text; });
    if (same == rows.end()) same = rows.insert(rows.end(), {0, group.lanes, std::move(text)});
    same->warps |= lane_bit(group.warp);
  }
  const auto label = [](const Row& row) { return numbered("warp", row.warps) + ", " + numbered("lane", row.lanes); };
  size_t width = 0;
  for (const Row& row : rows) width = std::max(width, label(row).size());
  for (const Row& row : rows) {
    const bool is_selected = has_lane(row.warps, own / kWarpSize) && has_lane(row.lanes, own % kWarpSize);
    work.say("{} {:<{}}  {}", is_selected ? '*' : ' ', label(row), width, row.text);
  }
}

void show_block(Workspace& work, Dim3 block) {
  std::vector<std::pair<std::string, unsigned>> counts;
  for (LaneGroup& group : work.session.lane_groups(block)) {
    group.waits_for.clear();
    const std::string text = whereabouts(work, group);
    auto same = std::ranges::find(counts, text, &std::pair<std::string, unsigned>::first);
    (same != counts.end() ? *same : counts.emplace_back(text, 0)).second += count_lanes(group.lanes);
  }
  work.say("{} block {}", block == work.focus.thread.block ? '*' : ' ', position_in(work.launch().grid, block));
  for (const auto& [text, threads] : counts) work.say("    {:<13} {}", report::counted(threads, "thread"), text);
}

/// What the user has named. The rest stays as it is, if that thread is still alive.
struct Choice {
  Dim3 block;
  std::optional<uint64_t> warp, lane;
};

void take_choice(Choice& choice, std::string_view what, Words& words, const findings::LaunchInfo& launch) {
  const uint64_t threads = launch.block.volume();
  if (what == "block") {
    choice.block = words.take_position(what);
  } else if (what == "warp") {
    choice.warp = words.take_number("a warp's number");
    if (*choice.warp * kWarpSize >= threads)
      throw Failure("the block has {}", report::counted(divide_up(threads, kWarpSize), "warp"));
  } else if (what == "lane") {
    choice.lane = words.take_number("a lane's number");
    if (*choice.lane >= kWarpSize) throw Failure("lanes go from 0 to 31");
  } else if (what == "thread") {
    const Dim3 position = words.take_position(what);
    // In a block of several rows, one number counts on through them.
    const auto number = position.y == 0 && position.z == 0 ? position.x : remote::index_in(launch.block, position);
    if (!number || *number >= threads)
      throw Failure("there is no such thread: the block is {}", report::shape(launch.block));
    choice.warp = *number / kWarpSize;
    choice.lane = *number % kWarpSize;
  } else {
    throw Failure("`{}` is not `block`, `warp`, `lane` or `thread`", what);
  }
}

}  // namespace

void select_thread(Workspace& work, Words& words, std::string_view first) {
  const findings::LaunchInfo& launch = work.launch();
  const uint64_t own = work.thread_number();
  Choice choice{work.focus.thread.block};
  if (!first.empty() && !words.empty()) take_choice(choice, first, words, launch);
  while (!words.empty()) {
    const std::string_view what = words.peek();
    words.accept(what);
    take_choice(choice, what, words, launch);
  }
  if (choice.lane && !choice.warp) choice.warp = own / kWarpSize;

  const std::vector<LaneGroup> groups = work.session.lane_groups(choice.block);
  const auto lanes_in = [&](const LaneGroup& group) {
    return choice.warp.value_or(group.warp) != group.warp
               ? 0
               : group.lanes & (choice.lane ? lane_bit(*choice.lane) : kAllLanes);
  };
  const LaneGroup& best = *std::ranges::max_element(groups, {}, [&](const LaneGroup& group) {
    return std::tuple(lanes_in(group) != 0, group.state < State::unstarted, group.warp == own / kWarpSize,
                      has_lane(group.lanes, own % kWarpSize));
  });
  if (lanes_in(best) == 0) throw Failure("that warp has no such lane");
  const char* const several = choice.warp ? "warp" : "block";
  if (best.state >= State::unstarted) {
    throw Failure("that {} has {}", choice.lane ? "thread" : several,
                  best.state == State::exited ? "exited; `rewind` goes back to the start of its block" : "not started");
  }
  const unsigned lane = has_lane(lanes_in(best), own % kWarpSize) ? own % kWarpSize : first_lane(lanes_in(best));
  const report::Place place = work.session.place_of(best.site);
  work.focus = {{choice.block, launch.block.position_of(best.warp * kWarpSize + lane)}};
  while (place.library_kernel.empty() &&
         work.session.frame_of(best.site.frames.at(work.focus.frame)) != place.frames.front())
    ++work.focus.frame;
  work.shown_heading.clear();
  show_focus(work);
  if (best.state != State::running) work.say_in(report::Style::help, sentence(state_of(best, place)));
}

void list_blocks(Workspace& work, Words& /*words*/) {
  constexpr std::array kStates{"ended", "running", "not started"};
  const Dim3 grid = work.launch().grid;
  uint64_t left_to_describe = kMostBlocksDescribed;
  for (const remote::BlockRange& range : work.session.blocks()) {
    const uint64_t first = remote::index_in(grid, range.first).value_or(0);
    const bool is_in_order = first + range.count - 1 == remote::index_in(grid, range.last);
    if (range.state == remote::BlockRange::State::running && is_in_order && range.count <= left_to_describe) {
      for (uint64_t index = first; index < first + range.count; ++index) show_block(work, grid.position_of(index));
      left_to_describe -= range.count;
      continue;
    }
    const std::string last = range.count == 1 ? "" : " to " + position_in(grid, range.last);
    work.say("  block{} {}{}: {}", range.count == 1 ? "" : "s", position_in(grid, range.first), last,
             kStates.at(static_cast<size_t>(range.state)));
  }
}

void list_warps(Workspace& work, Words& /*words*/) {
  work.launch();
  show_groups(work, work.session.lane_groups(work.focus.thread.block));
}

void list_lanes(Workspace& work, Words& /*words*/) {
  const uint64_t warp = work.thread_number() / kWarpSize;
  std::vector<LaneGroup> groups = work.session.lane_groups(work.focus.thread.block);
  std::erase_if(groups, [&](const LaneGroup& group) { return group.warp != warp; });
  show_groups(work, groups);
}

}  // namespace warpsan::cli::debug
