// Stops, and the ways to go on from one.
#include <cstdio>

#include "debuggee/inspection/inspection.h"

namespace warpsan::debuggee {

using remote::Motion;
using remote::Reason;
using values::Error;

/// A GPU would keep it until the host waits, but whoever steps over a printf wants to see it.
void Inspection::print_output() {
  std::map<uint64_t, std::string*> by_block;
  for (engine::Worker& worker : grid().workers) {
    for (auto& [index, text] : worker.output) by_block[index] = &text;
  }
  for (const auto& [index, inspected] : blocks_.all()) by_block[index] = &inspected.block->output;
  for (const auto& [index, text] : by_block) {
    if (!text->empty()) note_alteration();
    std::fwrite(text->data(), 1, text->size(), stdout);
    text->clear();
  }
}

remote::Stopped Inspection::arrive() {
  here_ = search_->lead();
  remote::Stopped stopped{.reason = purpose_.finding ? Reason::finding : Reason::step, .finding = purpose_.finding};
  const Quarry& quarry = here_->quarry;
  if (!quarry.description.empty() && (quarry.kind != Quarry::Kind::finding || !purpose_.finding))
    remarks_.push_back("this is " + quarry.description);
  search_.reset();
  searched_blocks_.clear();
  return stopped;
}

/// After an interrupt among blocks at full speed, which would pass a new breakpoint by.
void Inspection::restart_for_breakpoints() {
  if (again_ || !blocks_.all().empty() || !recipe_.is_repeatable) return;
  uint64_t first = UINT64_MAX;
  for (const engine::Worker& worker : grid().workers) {
    for (const auto& block : worker.blocks()) {
      if (breakpoints_.may_hit(block->position, block->position, launch().block)) first = std::min(first, block->index);
    }
  }
  if (first != UINT64_MAX)
    again_ = {.first_news = first, .remarks = {"the block has started again, so that it can stop"}};
}

void Inspection::stop(remote::Stopped stopped) {
  const bool is_at_finding = stopped.reason == Reason::finding || (here_ && purpose_.lead && !has_arrived_);
  has_arrived_ = true;
  if (is_at_finding && here_ && here_->other && recipe_.is_repeatable)
    remarks_.push_back("`other` goes to " + here_->other->description);
  stopped.launch = recipe_.name->info;
  stopped.launch_number = recipe_.name->number;
  stopped.is_replay = purpose_.is_replay;
  stopped.remarks = std::exchange(remarks_, {});
  if (!purpose_.is_replay) print_output();
  has_stopped_ = true;
  is_draining_ = stops_in_next_statement_ = false;
  step_.reset();

  agent_.serve(std::move(stopped), this);

  standing_ = {};
  follow_plan();
  restart_for_breakpoints();
  const bool can_stop_again = step_ || !breakpoints_.empty() || agent_.watches.are_any_awake();
  if (again_ || (purpose_.is_replay && !can_stop_again)) abandon();
}

void Inspection::stop(remote::Stopped stopped, const Lane& lane, LaneMask lanes, uint32_t frame) {
  stopped.focus = {lane.thread(), frame};
  stopped.lanes = lanes;
  stop(std::move(stopped));
}

void Inspection::stop_in(remote::Stopped stopped, const findings::ThreadId& thread) {
  stopped.focus = {thread};
  try {
    const Lane lane = lane_of(thread);
    stopped.focus->frame = lane.own_frame();
    stopped.lanes = lane_bit(lane.number);
    if (lane.kept == nullptr) {
      remarks_.emplace_back(
          "this block runs at full speed, and has only some of its variables; to step, set a breakpoint or `rewind`, "
          "which both start it again");
    }
  } catch (const Error& error) {
    remarks_.emplace_back(error.what());
  }
  stop(std::move(stopped));
}

void Inspection::resume(const remote::Resume& request) {
  const auto& [motion, focus] = request;
  if (motion == Motion::proceed) return;
  if (motion != Motion::other_side && motion != Motion::rewind) {
    const Lane lane = lane_of(focus.thread);
    if (lane.kept == nullptr) throw Error("this block runs at full speed, and cannot step; `rewind` it first");
    step_.emplace(motion, lane, std::min<uint32_t>(focus.frame, lane.frames().size() - 1));
    must_steer_ = true;
    return;
  }
  if (motion == Motion::other_side && !(here_ && here_->other))
    throw Error("there is no other side: `other` is for a race, or a use of an uninitialised value");
  if (!recipe_.is_repeatable) {
    throw Error(
        "this launch cannot be run again, since it calls malloc or the device runtime, or has run beside other work");
  }
  if (motion == Motion::rewind) {
    index_of(focus.thread.block);
    again_ = {.lead = Lead{{.visit = {focus.thread}}}};
  } else {
    again_ = {.lead = Lead{*here_->other, here_->quarry}};
  }
}

}  // namespace warpsan::debuggee
