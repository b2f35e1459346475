// One run of a launch under the debugger.
//
// The grid is run in stretches. Blocks in which nothing can stop go to all cores, at full speed. Each of the others
// runs the twin, alone, and a stop is then a call that does not return until the user goes on. To move another warp or
// block first, that call runs it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "debuggee/agent.h"
#include "debuggee/stops/breakpoints.h"
#include "debuggee/stops/search.h"
#include "debuggee/stops/step.h"
#include "debuggee/threads/inspected_blocks.h"

namespace warpsan::debuggee {

class Inspection final : public Journal::Keeper {
 public:
  struct Purpose {
    std::optional<Lead> lead;                  ///< Nothing else stops it on the way there.
    std::optional<findings::Finding> finding;  ///< To show there.
    bool is_replay = false;                    ///< Of a launch that has ended.
    // For a run that is repeated because blocks at full speed should have stopped.
    uint64_t first_news = 0;  ///< The user has seen the blocks before it.
    std::set<uint64_t> writers;
    bool may_scout = true;
    std::vector<std::string> remarks;  ///< For the first stop.
  };

  /// The recipe must outlive it.
  Inspection(Agent& agent, const Recipe& recipe, Purpose purpose);
  ~Inspection() override;
  Inspection(const Inspection&) = delete;
  Inspection& operator=(const Inspection&) = delete;

  // stretches.cpp
  engine::Execution& execution() { return execution_; }
  bool advance(engine::Patience patience);
  Journal& own_journal() { return journal_; }
  /// Puts global memory back as it was at the start.
  void undo();
  bool has_stopped() const { return has_stopped_; }
  bool is_replay() const { return purpose_.is_replay; }
  bool is_rewound() const { return again_.has_value(); }
  /// For one that is rewound.
  static std::unique_ptr<Inspection> start_again(std::unique_ptr<Inspection> last);

  // looking.cpp: while it is stopped. They throw an Error if they cannot.
  const std::shared_ptr<Twin>& twin() const { return twin_; }
  Lane lane_of(const findings::ThreadId& thread);
  std::vector<remote::BlockRange> block_ranges();
  std::vector<remote::LaneGroup> lane_groups(Dim3 block);
  remote::History history(const Lane& lane, const Spot& spot, uint64_t size);

  /// The user has done or seen something that a second run would lose or repeat.
  void note_alteration() { is_altered_ = true; }

  // stopping.cpp
  void resume(const remote::Resume& request);

  // For the engine: stretches.cpp, then stepping.cpp
  std::unique_ptr<engine::Block> start_block(engine::Worker& worker, uint64_t index) override;
  void end_block(std::unique_ptr<engine::Block> block) override;
  void step(engine::Warp& warp) override;
  void found(const findings::Evidence& evidence, uint64_t block) override;

 private:
  /// Lanes that are shown at an instruction which they are running, or have just run.
  struct Standing {
    const engine::Warp* warp = nullptr;
    LaneMask lanes = 0;
    uint32_t pc = 0;
  };

  // stretches.cpp
  engine::Grid& grid() { return execution_.grid(); }
  const engine::Launch& launch() { return grid().launch; }
  void follow_plan();
  bool wants_any(uint64_t first, uint64_t end);
  uint64_t first_wanted(uint64_t first, uint64_t end);
  void choose_stretch();
  bool may_scout();
  void look_for_watched_writes();
  void confine(uint64_t end, bool alone);
  void answer_interrupt();
  void abandon();
  bool is_over();

  // stepping.cpp
  bool lets_others_go_first(engine::Warp& warp, InspectedBlock& block);
  void fetch_parameters(InspectedBlock& block, const engine::Warp* except);
  bool stops_before(engine::Warp& warp, WarpRecord& record);
  bool stops_at_statement(const Lane& any, WarpRecord& record);
  bool stops_at_breakpoint(const Lane& any);
  bool stops_for_watch(std::vector<Watches::Touch> touches, const Lane& any);
  void run_instruction(engine::Warp& warp, WarpRecord& record);
  void log_shared_writes(engine::Warp& warp, const engine::AccessSite& site);

  // looking.cpp
  uint64_t index_of(Dim3 block);
  engine::Block* running_block(uint64_t index);
  engine::Block& block_at(Dim3 position);
  Lane lane_of(engine::Warp& warp, unsigned lane);

  // stopping.cpp
  void stop(remote::Stopped stopped);
  void stop(remote::Stopped stopped, const Lane& lane, LaneMask lanes, uint32_t frame);
  void stop_in(remote::Stopped stopped, const findings::ThreadId& thread);
  /// Ends the search, and gives the stop that it was for.
  remote::Stopped arrive();
  void print_output();
  void restart_for_breakpoints();

  Agent& agent_;
  const Recipe& recipe_;
  const std::shared_ptr<Twin> twin_;
  Purpose purpose_;
  Journal journal_;
  InspectedBlocks blocks_;
  engine::Execution execution_;

  Breakpoints breakpoints_;
  uint64_t plan_version_ = 0;
  std::optional<Search> search_;
  std::vector<uint64_t> searched_blocks_;
  std::optional<Step> step_;
  std::optional<Lead> here_;      ///< Of the last finding that it stopped at.
  std::optional<Purpose> again_;  ///< Of the run that is to take its place.
  std::vector<std::string> remarks_;

  const uint64_t end_block_;
  uint64_t stretch_end_;
  std::optional<uint64_t> scouted_from_;  ///< The start of a stretch in which watch points see nothing.
  bool is_alone_ = false;
  bool is_one_stretch_;  ///< Blocks may wait for later ones.
  bool wants_all_ = false;
  bool is_altered_ = false;
  bool is_draining_ = false;  ///< After an interrupt, for a block that can stop.

  Standing running_, standing_;
  bool is_fetching_parameters_ = false;
  bool must_steer_ = false;
  bool stops_in_next_statement_ = false;
  bool is_abandoned_ = false, has_stopped_ = false, has_arrived_ = false;
};

}  // namespace warpsan::debuggee
