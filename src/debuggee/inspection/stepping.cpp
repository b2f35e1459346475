// What happens at each instruction of the twin.
#include "debuggee/history/parts.h"
#include "debuggee/inspection/inspection.h"
#include "engine/undefined/propagation.h"

namespace warpsan::debuggee {
namespace {

using compile::Note;
using engine::Warp;
using remote::Reason;

/// What the engine is about to count.
void count_once(findings::Evidence& evidence) {
  std::visit(
      [](auto& each) {
        if constexpr (requires { each.count; }) each.count = 1;
        if constexpr (requires { each.sites; }) each.sites.front().count = 1;
      },
      evidence);
}

}  // namespace

void Inspection::step(Warp& warp) {
  InspectedBlock& block = *blocks_.find(warp.block->index);
  WarpRecord& record = block.warps[warp.index];
  if (warp.block->has_trapped()) return warp.end_turn();
  if (is_fetching_parameters_) {
    const compile::Instruction& next = warp.kernel->instruction(warp.pc);
    if (twin_->starts_statement(warp.pc) || next.is<compile::Exit>()) return warp.end_turn();
  } else if (lets_others_go_first(warp, block) ||
             (!std::exchange(record.is_examined, true) && stops_before(warp, record))) {
    return;  // The warp may have moved meanwhile.
  }
  record.is_examined = false;
  run_instruction(warp, record);
}

/// So that each warp has its parameters, and a line, when someone looks at it.
void Inspection::fetch_parameters(InspectedBlock& block, const Warp* except) {
  block.has_fetched_parameters = is_fetching_parameters_ = true;
  const Standing running = running_;
  for (Warp& warp : block.block->warps()) {
    if (&warp != except) warp.take_turn();
  }
  running_ = running;
  is_fetching_parameters_ = false;
}

bool Inspection::lets_others_go_first(Warp& warp, InspectedBlock& block) {
  if (!block.has_fetched_parameters) {
    fetch_parameters(block, &warp);
    return true;
  }
  if (!std::exchange(must_steer_, false) || !step_ || &step_->warp() == &warp) return false;
  engine::Block& other = *step_->warp().block;
  if (step_->warp().storage != nullptr && step_->warp().can_run()) step_->warp().take_turn();
  while (&other != warp.block && step_ && step_->warp().block == &other) {
    if (other.run_slice() != engine::Block::Status::busy) break;
  }
  return true;
}

bool Inspection::stops_before(Warp& warp, WarpRecord& record) {
  const compile::Instruction& instruction = warp.kernel->instruction(warp.pc);
  const Lane any{*twin_, warp, first_lane(warp.active), warp.pc, &record.kept};
  if (const auto* note = instruction.as<Note>())
    return note->of == Note::Of::position && stops_at_statement(any, record);
  const auto* access = instruction.as<compile::Access>();
  if (access == nullptr || !search_) return false;
  const std::optional<unsigned> lane = search_->at_access(warp, warp.kernel->accesses[access->index], record.barriers);
  if (lane) stop_in(arrive(), warp.thread(*lane));
  return lane.has_value();
}

bool Inspection::stops_at_statement(const Lane& any, WarpRecord& record) {
  Warp& warp = any.warp;
  const bool is_statement = twin_->starts_statement(any.pc);
  if (search_) {
    const findings::ThreadId thread = purpose_.lead->quarry.visit.thread;
    const bool is_there = search_->kind() == Quarry::Kind::block_start && warp.block->position == thread.block;
    if (is_there && is_statement) stop_in(arrive(), thread);
    return is_there && is_statement;
  }
  if (is_statement && !agent_.watches.empty()) {
    const uint32_t last = std::exchange(record.statement, any.pc);
    std::vector<Watches::Touch> changes = agent_.watches.changes(any);
    if (stops_for_watch(std::move(changes), {*twin_, warp, any.number, last, any.kept})) return true;
  }
  if (breakpoints_.is_at(any.pc) && stops_at_breakpoint(any)) return true;
  if (step_ && &step_->warp() == &warp && has_lane(warp.active, step_->lane())) {
    const Lane lane = any.beside(step_->lane());
    const std::optional<uint32_t> frame = step_->ends_at(lane);
    if (frame) stop({.reason = Reason::step, .value = step_->result(lane)}, lane, warp.active, *frame);
    if (frame) return true;
  }
  if (!is_statement) return false;
  if (agent_.interrupt().load(std::memory_order_relaxed)) agent_.stops_anywhere = Reason::interrupt;
  if (!agent_.stops_anywhere && !stops_in_next_statement_) return false;
  stop({.reason = agent_.stops_anywhere.value_or(Reason::step)}, any, warp.active, any.own_frame());
  return true;
}

bool Inspection::stops_at_breakpoint(const Lane& any) {
  const bool is_stepped = step_ && &step_->warp() == &any.warp;
  if (is_stepped && !step_->has_moved && has_lane(any.warp.active, step_->lane())) return false;
  std::optional<Breakpoints::Hit> first;
  for (Breakpoints::Hit& hit : breakpoints_.test(any)) {
    // Other lanes run only because the stepped one waits for them, and would all stop where it has been.
    const bool has_own_lane = is_stepped && has_lane(hit.lanes, step_->lane());
    if (step_ && !has_own_lane && !hit.picks_threads) continue;
    if ((agent_.counts_as_hit(hit.number) || !hit.error.empty()) && !first) first = std::move(hit);
  }
  if (!first) return false;
  const unsigned lane = is_stepped && has_lane(first->lanes, step_->lane()) ? step_->lane() : first_lane(first->lanes);
  if (!first->error.empty()) remarks_.push_back(first->error);
  stop({.reason = Reason::breakpoint, .trigger = first->number}, any.beside(lane), first->lanes, first->frame);
  return true;
}

/// `any` is at the instruction that made the change.
bool Inspection::stops_for_watch(std::vector<Watches::Touch> touches, const Lane& any) {
  Watches::Touch* first = nullptr;
  LaneMask lanes = 0;
  for (Watches::Touch& touch : touches) {
    if ((first != nullptr && touch.number != first->number) || !agent_.watches.confirm(touch, any.beside(touch.lane)))
      continue;
    if (first == nullptr) first = &touch;
    lanes |= lane_bit(touch.lane);
  }
  if (first == nullptr || !agent_.counts_as_hit(first->number)) return false;
  if (!first->error.empty()) remarks_.push_back(first->error);
  standing_ = {&any.warp, any.warp.active, any.pc};
  const Lane lane = any.beside(first->lane);
  stop({.reason = Reason::watch,
        .trigger = first->number,
        .element = first->element,
        .old_value = first->old_value,
        .value = first->value},
       lane, lanes, lane.own_frame());
  return true;
}

void Inspection::log_shared_writes(Warp& warp, const engine::AccessSite& site) {
  for_each_part(warp, site, [&](const engine::Part& part) {
    if (part.region->allocation != nullptr) return;
    if (InspectedBlock* owner = blocks_.find(owner_of(*part.region, *warp.block)))
      owner->shared_writes[part.region->shared_array].add(warp, site, part, true);
  });
}

void Inspection::run_instruction(Warp& warp, WarpRecord& record) {
  const uint32_t pc = warp.pc;
  const engine::Kernel& kernel = *warp.kernel;
  const compile::Instruction& instruction = kernel.instruction(pc);
  const bool is_stepped = step_ && &step_->warp() == &warp;
  if (is_stepped && has_lane(warp.active, step_->lane())) step_->has_moved = true;
  if (const auto* note = instruction.as<Note>()) {
    if (note->of != Note::Of::position)
      record.kept.keep(warp, twin_->slot_of(kernel.code.sites[instruction.site].context, *note),
                       instruction.sources[0]);
    ++warp.pc;
    return;
  }

  const Lane any{*twin_, warp, first_lane(warp.active), pc, &record.kept};
  std::vector<Watches::Touch> touches;
  if (const auto* access = instruction.as<compile::Access>()) {
    const engine::AccessSite& site = kernel.accesses[access->index];
    if (access->kind != findings::AccessKind::read) log_shared_writes(warp, site);
    if (!agent_.watches.empty() && !search_ && !is_fetching_parameters_) touches = agent_.watches.touches(any, site);
  }
  record.barriers += instruction.is<compile::Barrier>() ? 1 : 0;
  running_ = {&warp, warp.active, pc};
  engine::run_one_op(warp);
  running_ = {};

  if (warp.block->has_trapped()) return;
  if (step_ && &step_->warp() == &warp && !has_lane(warp.live, step_->lane())) {
    remarks_.emplace_back("the thread has exited");
    step_.reset();
    stops_in_next_statement_ = true;
  }
  if (!touches.empty()) stops_for_watch(std::move(touches), any);
}

void Inspection::found(const findings::Evidence& evidence, uint64_t block) {
  if (is_abandoned_ || blocks_.find(block) == nullptr) return;
  findings::Finding finding{evidence, recipe_.name->info};
  count_once(finding.evidence);
  if (search_ ? !search_->is_finding(evidence) : !agent_.is_news(finding)) return;
  standing_ = running_;
  const engine::Warp& any = running_.warp != nullptr ? *running_.warp : blocks_.find(block)->block->warps().front();
  const Visit culprit = culprit_of(evidence).value_or(Visit{any.thread(first_lane(running_.lanes) % kWarpSize)});
  if (search_) return stop_in(arrive(), culprit.thread);
  here_ = lead_to_logged(evidence, culprit, recipe_.name->info.kernel);
  stop_in({.reason = Reason::finding, .finding = std::move(finding)}, culprit.thread);
}

}  // namespace warpsan::debuggee
