// Linear-scan allocation, so that a warp's registers stay in the L1 cache however many the PTX names.
#include <algorithm>
#include <array>
#include <ranges>

#include "compile/passes/passes.h"

namespace warpsan::compile {
namespace {

/// One of the two files of isa::Slot. Freed slots are reused latest first, and only at the same width.
class File {
 public:
  explicit File(bool grows_down) : grows_down_(grows_down) {}

  isa::Slot take(Width width) {
    auto& spare = spare_.at(static_cast<size_t>(width));
    if (!spare.empty()) {
      const isa::Slot slot = spare.back();
      spare.pop_back();
      return slot;
    }
    const auto start = static_cast<isa::Slot>(bytes_);
    bytes_ += register_bytes(width);
    return grows_down_ ? -static_cast<isa::Slot>(bytes_) : start;
  }
  void give_back(const Register& reg) { spare_.at(static_cast<size_t>(reg.width)).push_back(reg.slot); }
  uint32_t bytes() const { return bytes_; }

 private:
  bool grows_down_;
  uint32_t bytes_ = 0;
  std::array<std::vector<isa::Slot>, 3> spare_;
};

struct Lifetime {
  uint32_t first = kNone, last = 0;
  bool outlives_block = false;

  void cover(uint32_t time, bool across_blocks) {
    first = std::min(first, time);
    last = std::max(last, time);
    outlives_block |= across_blocks;
  }
};

/// Each instruction has two times, for reading and for writing. Only a lane-wise one may write where it read.
std::vector<Lifetime> measure_lifetimes(const Code& code) {
  std::vector<Lifetime> lifetimes(code.registers.size());
  uint32_t now = 0;
  for (const Block& block : code.blocks) {
    for (const Reg reg : block.live_in) lifetimes[reg].cover(now, true);
    for (const Instruction& instruction : block.instructions) {
      // Other lanes and warps run while lanes wait in one of these.
      const bool waits = instruction.is<Barrier>() || instruction.is<Collective>() || instruction.is<Call>() ||
                         instruction.is<Arrive>();
      for (const Reg reg : instruction.sources) lifetimes[reg].cover(instruction.is<Compute>() ? now : now + 1, waits);
      for (const Reg reg : instruction.results) lifetimes[reg].cover(now + 1, waits);
      now += 2;
    }
    for (const BlockId successor : block.successors()) {
      for (const Reg reg : code.blocks[successor].live_in) lifetimes[reg].cover(now - 1, true);
    }
  }
  return lifetimes;
}

/// Drops the hoisted instructions whose results have lost their readers, and marks the sources of the others as used.
void trim(std::vector<Instruction>& prologue, std::vector<Lifetime>& lifetimes) {
  const auto is_dead = [&](const Instruction& instruction) {
    return std::ranges::all_of(instruction.results, [&](Reg reg) { return lifetimes[reg].first == kNone; });
  };
  for (const Instruction& instruction : std::views::reverse(prologue)) {
    if (is_dead(instruction)) continue;
    for (const Reg reg : instruction.sources) lifetimes[reg].cover(0, true);
    for (const Reg reg : instruction.results) lifetimes[reg].cover(0, true);
  }
  std::erase_if(prologue, is_dead);
}

}  // namespace

void allocate_registers(Code& code) {
  compute_liveness(code);
  std::vector<Lifetime> lifetimes = measure_lifetimes(code);
  trim(code.block_prologue, lifetimes);
  trim(code.launch_prologue, lifetimes);

  File warp_file(false);
  File block_file(true);
  std::vector<std::pair<uint32_t, Reg>> events;  // At twice a time a lifetime starts, and just after that one ends.
  for (Reg reg = 0; reg < code.registers.size(); ++reg) {
    Register& info = code.registers[reg];
    if (lifetimes[reg].first == kNone) {
      info.constant.reset();
    } else if (info.level != Level::thread) {
      info.slot = block_file.take(info.width);
    } else {
      events.emplace_back(2 * lifetimes[reg].first, reg);
      events.emplace_back(2 * lifetimes[reg].last + 1, reg);
    }
  }
  std::ranges::sort(events);
  for (const auto& [time, reg] : events) {
    File& file = lifetimes[reg].outlives_block || code.has_notes ? warp_file : block_file;
    if (time % 2 == 0) {
      code.registers[reg].slot = file.take(code.registers[reg].width);
    } else {
      file.give_back(code.registers[reg]);
    }
  }
  code.warp_file_bytes = warp_file.bytes();
  code.block_file_bytes = block_file.bytes();
}

}  // namespace warpsan::compile
