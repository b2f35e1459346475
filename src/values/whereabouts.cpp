#include "values/whereabouts.h"

#include <algorithm>

namespace warpsan::values {
namespace {

using Kind = ptx::Operand::Kind;

void for_each_part(const ptx::Operand& operand, const auto& visit) {
  visit(operand);
  if (operand.kind == Kind::address) return;
  for (const ptx::Operand& element : operand.elements) visit(element);
}

const ptx::Placement* placement_at(const ptx::SourceObject& object, uint32_t instruction) {
  const auto found = std::ranges::find_if(
      object.placements, [&](const ptx::Placement& placement) { return placement.range.contains(instruction); });
  return found == object.placements.end() ? nullptr : &*found;
}

const ptx::Placement kNowhere;

}  // namespace

FlowGraph::FlowGraph(const ptx::Body& body) : body_(body) {
  for (uint32_t i = 0; i < body.instructions.size(); ++i) {
    for (const ptx::Operand& operand : body.instructions[i].operands) {
      for_each_part(operand, [&](const ptx::Operand& part) {
        if (part.kind == Kind::label) branches_.emplace(part.index, i);
      });
    }
  }
}

bool FlowGraph::falls_through(uint32_t instruction) const {
  const ptx::Instruction& at = body_.instructions[instruction];
  return at.guard || (at.opcode != "bra" && at.opcode != "brx" && at.opcode != "ret" && at.opcode != "exit");
}

bool FlowGraph::is_in_loop(uint32_t instruction) const {
  return std::any_of(branches_.begin(), branches_.upper_bound(instruction),
                     [&](const auto& branch) { return branch.second >= instruction; });
}

bool FlowGraph::writes(uint32_t instruction, const ptx::Placement& placement) const {
  const std::vector<ptx::Operand>& operands = body_.instructions[instruction].operands;
  bool is_written = false;
  if (operands.empty()) return false;
  for_each_part(operands[0], [&](const ptx::Operand& part) {
    is_written = is_written ||
                 (part.kind == Kind::reg &&
                  std::ranges::count(placement.pieces, body_.registers[part.index].name, &ptx::Piece::symbol) != 0);
  });
  return is_written;
}

const ptx::Placement* FlowGraph::assigned_before(const ptx::SourceObject& object, uint32_t instruction) const {
  const ptx::Placement* now = placement_at(object, instruction);
  if (instruction == 0) return now;
  if (now != placement_at(object, instruction - 1)) return now != nullptr ? now : &kNowhere;
  // Neighbouring ranges that name one register are merged, which hides the second assignment.
  return now != nullptr && writes(instruction - 1, *now) ? now : nullptr;
}

Whereabouts FlowGraph::whereabouts(const ptx::SourceObject& object, uint32_t instruction) const {
  if (object.placements.empty() || instruction >= body_.instructions.size()) return {.is_optimised_out = true};
  if (object.placements[0].range.end == ptx::InstructionRange{}.end) return {{object.placements.data()}};

  std::map<uint32_t, const ptx::Placement*, std::greater<>> assignments;
  std::vector<bool> is_seen(body_.instructions.size());
  for (std::vector<uint32_t> pending{instruction}; !pending.empty();) {
    const uint32_t at = pending.back();
    pending.pop_back();
    if (is_seen[at]) continue;
    is_seen[at] = true;
    if (const ptx::Placement* placement = assigned_before(object, at)) {
      assignments[at] = placement;
      continue;
    }
    if (at > 0 && falls_through(at - 1)) pending.push_back(at - 1);
    for (auto [branch, end] = branches_.equal_range(at); branch != end; ++branch) pending.push_back(branch->second);
  }

  Whereabouts found;
  for (const auto& [at, placement] : assignments) {
    if (placement->pieces.empty()) return {.is_optimised_out = true};
    found.is_ordered = found.is_ordered && !is_in_loop(at);
    found.candidates.push_back(placement);
  }
  return found;
}

}  // namespace warpsan::values
