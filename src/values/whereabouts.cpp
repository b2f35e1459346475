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

bool is_copy(const ptx::Instruction& instruction) {
  return instruction.opcode == "mov" && instruction.operands.size() == 2 && instruction.operands[0].kind == Kind::reg;
}

const ptx::Placement kNowhere;

}  // namespace

FlowGraph::FlowGraph(const ptx::Body& body) : body_(body) {
  std::vector<uint32_t> copies_into(body.registers.size());
  for (uint32_t i = 0; i < body.instructions.size(); ++i) {
    if (is_copy(body.instructions[i])) {
      const uint32_t target = body.instructions[i].operands[0].index;
      if (++copies_into[target] == 2) merge_registers_.insert(body.registers[target].name);
    }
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

bool FlowGraph::is_in_merge_register(const ptx::Placement* placement) const {
  return placement != nullptr && placement->pieces.size() == 1 &&
         merge_registers_.contains(placement->pieces[0].symbol);
}

bool FlowGraph::reads_merge_register(uint32_t instruction) const {
  if (instruction >= body_.instructions.size() || !is_copy(body_.instructions[instruction])) return false;
  const ptx::Operand& source = body_.instructions[instruction].operands[1];
  return source.kind == Kind::reg && merge_registers_.contains(body_.registers[source.index].name);
}

std::optional<ptx::Placement> FlowGraph::being_merged(const ptx::SourceObject& object, uint32_t instruction) const {
  uint32_t begin = instruction, end = instruction;
  while (reads_merge_register(end)) ++end;
  if (end == instruction) return std::nullopt;
  while (begin > 0 && reads_merge_register(begin - 1)) --begin;
  // The list tells of the new value only after all such reads.
  const ptx::Placement* next = placement_at(object, end);
  for (uint32_t at = begin; at < end && next != nullptr && next->pieces.size() == 1; ++at) {
    if (!writes(at, *next)) continue;
    ptx::Placement merged = *next;
    if (at >= instruction) merged.pieces[0].symbol = body_.registers[body_.instructions[at].operands[1].index].name;
    return merged;
  }
  return std::nullopt;
}

const ptx::Placement* FlowGraph::assigned_before(const ptx::SourceObject& object, uint32_t instruction) const {
  const ptx::Placement* now = placement_at(object, instruction);
  if (instruction == 0) return now;
  const ptx::Placement* before = placement_at(object, instruction - 1);
  if (is_in_merge_register(now != nullptr ? now : before)) return nullptr;
  if (now != before) return now != nullptr ? now : &kNowhere;
  // Neighbouring ranges that name one register are merged, which hides the second assignment.
  return now != nullptr && writes(instruction - 1, *now) ? now : nullptr;
}

Whereabouts FlowGraph::whereabouts(const ptx::SourceObject& object, uint32_t instruction) const {
  if (object.placements.empty() || instruction >= body_.instructions.size()) return {.is_optimised_out = true};
  if (object.placements[0].range.end == ptx::InstructionRange{}.end) return {{object.placements[0]}};
  if (auto merged = being_merged(object, instruction)) return {{std::move(*merged)}};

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
    found.candidates.push_back(*placement);
  }
  return found;
}

}  // namespace warpsan::values
