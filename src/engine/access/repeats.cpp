#include "engine/access/repeats.h"

#include <algorithm>
#include <atomic>
#include <ranges>
#include <set>
#include <unordered_map>
#include <utility>

#include "engine/access/tracing.h"

namespace warpsan::engine {
namespace {

using compile::Access;
using compile::BlockId;
using compile::Code;
using compile::Instruction;
using compile::ReadParameter;
using compile::ReadSpecial;

constexpr uint64_t kFewestThreads = 512;
constexpr uint64_t kMostBytesKept = 32 << 20;
// About what a map's node takes, for a launch or for one of its traces.
constexpr uint64_t kNodeBytes = 256;

bool is_global_access(const Instruction& instruction) {
  return instruction.is<Access>() && is_global(*instruction.as<Access>());
}

bool is_same_each_launch(const Instruction& instruction) {
  if (const auto* special = instruction.as<ReadSpecial>()) {
    using enum ReadSpecial::Which;
    return special->which < active_mask && special->which != environment && special->which != launch_number;
  }
  return instruction.is<compile::Compute>() || instruction.is<compile::Locate>() || instruction.is<ReadParameter>() ||
         instruction.is<compile::LocateInSurface>();
}

/// The instructions that decide where a kernel's global accesses go, and whether they are made.
class AddressSlice {
 public:
  explicit AddressSlice(const Code& code) : code_(code), needed_(code.registers.size()), matters_(code.blocks.size()) {}

  /// The parameters that it reads; nothing if it depends on anything that may change from launch to launch.
  std::optional<std::vector<ReadParameter>> parameters() {
    is_repeatable_ = code_.callees.empty();
    while (is_repeatable_ && std::exchange(has_grown_, false)) {
      parameters_.clear();
      for (BlockId block = code_.blocks.size(); block-- > 0;) {
        if (take_in(code_.blocks[block].instructions) && !matters_[block]) matters_[block] = has_grown_ = true;
        const Instruction& last = code_.blocks[block].instructions.back();
        if (last.is<compile::Branch>() && branch_matters(block)) need(last.sources[0]);
      }
      take_in(code_.block_prologue);
      take_in(code_.launch_prologue);
    }
    return is_repeatable_ ? std::optional(parameters_) : std::nullopt;
  }

 private:
  void need(compile::Reg reg) {
    if (!needed_[reg]) needed_[reg] = has_grown_ = true;
  }

  /// Says whether any of them is in the slice.
  bool take_in(const std::vector<Instruction>& instructions) {
    bool has_any = false;
    for (const Instruction& instruction : std::views::reverse(instructions)) {
      if (is_global_access(instruction)) {
        has_any = true;
        const Access& access = *instruction.as<Access>();
        const size_t deciding =
            access.fetch ? instruction.sources.size() : Access::kFirstValue + (access.is_partial ? 1 : 0);
        for (size_t i = 0; i < deciding; ++i) need(instruction.sources[i]);
      }
      if (std::ranges::none_of(instruction.results, [&](compile::Reg reg) { return needed_[reg]; })) continue;
      has_any = true;
      is_repeatable_ &= is_same_each_launch(instruction);
      for (const compile::Reg source : instruction.sources) need(source);
      if (const auto* parameter = instruction.as<ReadParameter>()) parameters_.push_back(*parameter);
    }
    return has_any;
  }

  /// Whether anything that matters can happen before the two ways meet again. Leaving the kernel does, or a loop.
  bool branch_matters(BlockId from) const {
    std::set<BlockId> ahead{code_.blocks[from].next, code_.blocks[from].taken}, passed;
    while (*ahead.begin() > from && ahead.size() > 1) {
      const BlockId block = *passed.insert(ahead.extract(ahead.begin())).position;
      const std::vector<BlockId> successors = code_.blocks[block].successors();
      if (matters_[block] || successors.empty()) return true;
      for (const BlockId next : successors) {
        if (!passed.contains(next)) ahead.insert(next);
      }
    }
    return *ahead.begin() <= from;
  }

  const Code& code_;
  std::vector<bool> needed_;   ///< By register.
  std::vector<bool> matters_;  ///< By block.
  std::vector<ReadParameter> parameters_;
  bool is_repeatable_ = true, has_grown_ = true;
};

struct Kept {
  std::unordered_map<std::string, std::shared_ptr<KnownTraces>> by_key;
  uint64_t bytes = 0;
};

Kept& kept() {
  static auto* const instance = new Kept;  // Programs launch kernels from their own destructors.
  return *instance;
}

uint64_t next_id() {
  static std::atomic<uint64_t> last_id = 0;
  return ++last_id;
}

}  // namespace

Repeats::Repeats(const Code& code) : id_(next_id()), parameters_(AddressSlice(code).parameters()) {}

std::string Repeats::key_of(const Launch& launch) const {
  std::string key;
  if (!parameters_ ||
      (launch.grid.volume() < kFewestThreads && launch.grid.volume() * launch.block.volume() < kFewestThreads))
    return key;
  const auto append = [&](const void* start, size_t bytes) { key.append(static_cast<const char*>(start), bytes); };
  key.reserve(64 + sizeof(uint64_t) * parameters_->size());
  append(&id_, sizeof id_);
  append(&launch.grid, sizeof launch.grid);
  append(&launch.cluster, sizeof launch.cluster);
  append(&launch.block, sizeof launch.block);
  append(&launch.dynamic_shared_bytes, sizeof launch.dynamic_shared_bytes);
  for (const auto& [offset, type] : *parameters_) {
    const size_t start = std::min<size_t>(offset, launch.parameters.size());
    append(launch.parameters.data() + start, std::min<size_t>(ptx::size_of(type), launch.parameters.size() - start));
  }
  return key;
}

std::shared_ptr<KnownTraces> Repeats::recall(const std::string& key) {
  const auto found = kept().by_key.find(key);
  const auto is_live = [](const auto& allocation) { return allocation->live.load(); };
  return found != kept().by_key.end() && std::ranges::all_of(found->second->allocations, is_live) ? found->second
                                                                                                  : nullptr;
}

void Repeats::keep(std::string key, std::shared_ptr<KnownTraces> known) {
  uint64_t bytes = kNodeBytes * (1 + known->allocations.size());
  for (auto& [place, trace] : known->traces) bytes += kNodeBytes + trace.bytes.compact();
  if (bytes > kMostBytesKept) return;
  if (kept().bytes + bytes > kMostBytesKept) kept() = {};
  kept().bytes += bytes;
  kept().by_key[std::move(key)] = std::move(known);
}

}  // namespace warpsan::engine
