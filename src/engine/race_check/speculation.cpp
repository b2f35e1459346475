#include "engine/race_check/speculation.h"

#include <algorithm>
#include <optional>
#include <set>
#include <span>
#include <tuple>

namespace warpsan::engine {
namespace {

using compile::Access;
using compile::BlockId;
using compile::Code;
using compile::Instruction;
using compile::Reg;

/// Compilers move a load only a short way from its use.
constexpr int kMostSteps = 300;

bool is_strong(const Access& access) { return access.is_volatile || access.order != compile::MemoryOrder::weak; }

bool synchronises(const Instruction& instruction) {
  if (const auto* access = instruction.as<Access>()) return is_strong(*access);
  if (const auto* collective = instruction.as<compile::Collective>())
    return collective->kind == compile::Collective::Kind::sync;
  return instruction.is<compile::Barrier>() || instruction.is<compile::Fence>() || instruction.is<compile::Call>() ||
         instruction.is<compile::AsyncCopyOrder>() || instruction.is<compile::ClusterBarrier>();
}

/// For each register, one more than the number of the last access that its value depends on.
std::vector<uint32_t> latest_loads(const Code& code) {
  std::vector<uint32_t> latest(code.registers.size());
  for (const compile::Block& block : code.blocks) {
    for (const Instruction& instruction : block.instructions) {
      uint32_t last = instruction.is<Access>() ? instruction.as<Access>()->index + 1 : 0;
      for (const Reg reg : instruction.sources) last = std::max(last, latest[reg]);
      for (const Reg reg : instruction.results) latest[reg] = last;
    }
  }
  return latest;
}

/// Follows the value of one load along every path.
class Search {
 public:
  Search(const Code& code, const std::vector<uint32_t>& latest, uint32_t access)
      : code_(code), latest_(latest), access_(access) {}

  /// `carriers` hold the value or something computed from it. False if any is used other than through a gate.
  bool follow(BlockId id, size_t from, std::vector<Reg> carriers, bool synchronised) {
    const compile::Block& block = code_.blocks[id];
    for (const Instruction& instruction : std::span(block.instructions).subspan(from)) {
      if (carriers.empty()) return true;
      if (instruction.is<compile::Note>()) continue;
      if (++steps_ > kMostSteps || !step(instruction, carriers, synchronised)) return false;
      synchronised |= synchronises(instruction);
    }
    return std::ranges::all_of(block.successors(), [&](BlockId next) {
      std::vector<Reg> live = carriers;
      std::erase_if(live, [&](Reg reg) { return !std::ranges::binary_search(code_.blocks[next].live_in, reg); });
      return !visited_.emplace(next, live, synchronised).second || follow(next, 0, live, synchronised);
    });
  }

  std::vector<std::pair<const Instruction*, Gate>> gates;

 private:
  /// The gate that the instruction is for its source number `source`, if it is one.
  std::optional<Gate> gate_for(const Instruction& instruction, size_t source) const {
    const ptx::Instruction* written = code_.sites[instruction.site].instruction;
    const std::vector<Reg>& sources = instruction.sources;
    if (written == nullptr) return std::nullopt;
    if (written->opcode == "selp" && sources.size() == 3 && source < 2) return Gate{access_, sources[2], source == 0};
    if ((written->opcode != "and" && written->opcode != "or") || !written->has("pred") || sources.size() != 2)
      return std::nullopt;
    // Of `a && b`, only the later load can have been moved.
    if (latest_[sources[1 - source]] > access_) return std::nullopt;
    return Gate{access_, sources[1 - source], written->opcode == "and"};
  }

  bool step(const Instruction& instruction, std::vector<Reg>& carriers, bool synchronised) {
    const auto carries = [&](Reg reg) { return std::ranges::find(carriers, reg) != carriers.end(); };
    bool spreads = false;
    for (size_t source = 0; source < instruction.sources.size(); ++source) {
      if (!carries(instruction.sources[source])) continue;
      if (synchronised || !instruction.is<compile::Compute>()) return false;
      if (const auto gate = gate_for(instruction, source); gate && !carries(gate->condition)) {
        gates.emplace_back(&instruction, *gate);
      } else {
        spreads = true;
      }
    }
    for (const Reg reg : instruction.results) {
      std::erase(carriers, reg);
      if (spreads) carriers.push_back(reg);
    }
    return true;
  }

  const Code& code_;
  const std::vector<uint32_t>& latest_;
  uint32_t access_;
  int steps_ = 0;
  std::set<std::tuple<BlockId, std::vector<Reg>, bool>> visited_;
};

}  // namespace

Speculation::Speculation(const Code& code) : is_speculative(code.accesses.size()) {
  const std::vector<uint32_t> latest = latest_loads(code);
  const auto examine = [&](BlockId block, size_t position) {
    const Instruction& load = code.blocks[block].instructions[position];
    const auto* access = load.as<Access>();
    if (access == nullptr || access->kind != findings::AccessKind::read || is_strong(*access)) return;
    if (access->is_async || access->fetch) return;
    Search search(code, latest, access->index);
    if (!search.follow(block, position + 1, load.results, false) || search.gates.empty()) return;
    is_speculative[access->index] = true;
    for (const auto& [instruction, gate] : search.gates) gates[instruction].push_back(gate);
  };
  for (BlockId block = 0; block < code.blocks.size(); ++block) {
    for (size_t position = 0; position < code.blocks[block].instructions.size(); ++position) examine(block, position);
  }
}

}  // namespace warpsan::engine
