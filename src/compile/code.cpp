#include "compile/code.h"

#include <string>

namespace warpsan::compile {
namespace {

/// Code that the compiler made up, such as the loop of a memset, has line 0. It takes the last line before it.
std::optional<uint32_t> location_of(const Code& code, SiteId site) {
  const uint32_t number = code.sites[site].context;
  const Context& context = code.contexts[number];
  for (SiteId at = site;; --at) {
    if (code.sites[at].context != number) continue;
    const ptx::Instruction* instruction = code.sites[at].instruction;
    if (instruction == nullptr || !instruction->location) return std::nullopt;
    const ptx::Location& location = context.module->body(*context.function).locations[*instruction->location];
    if (location.line != 0 || location.inlined_at) return instruction->location;
  }
}

}  // namespace

std::vector<BlockId> Block::successors() const {
  if (next == kNone) return {};
  if (taken == kNone) return {next};
  return {next, taken};
}

Reg Code::new_register(Width width) {
  constexpr size_t kMostRegisters = 8'000'000;  // Their offsets must fit an isa::Slot.
  if (registers.size() >= kMostRegisters) throw ptx::ParseError(0, "a kernel is over the limit of 8 million values");
  registers.push_back({.width = width});
  return static_cast<Reg>(registers.size() - 1);
}

Reg Code::constant(uint64_t value, Width width) {
  if (width == Width::narrow) value = static_cast<uint32_t>(value);
  const auto [known, is_new] = constants_.try_emplace({value, width}, registers.size());
  if (is_new) registers.push_back({.width = width, .level = Level::launch, .constant = value});
  return known->second;
}

std::vector<BlockId> Code::entries() const {
  std::vector<BlockId> all;
  all.reserve(callees.size() + 1);
  for (const auto& [address, callee] : callees) all.push_back(callee.entry);
  all.push_back(entry);
  return all;
}

std::vector<bool> Code::reachable_from(std::vector<BlockId> pending) const {
  std::vector<bool> reached(blocks.size());
  while (!pending.empty()) {
    const Block& block = blocks[pending.back()];
    pending.pop_back();
    for (const BlockId successor : {block.next, block.taken}) {
      if (successor == kNone || reached[successor]) continue;
      reached[successor] = true;
      pending.push_back(successor);
    }
  }
  return reached;
}

bool Code::is_syncthreads(const Instruction& instruction) const {
  const auto* barrier = instruction.as<Barrier>();
  const auto is_zero = [&](size_t source) { return registers[instruction.sources[source]].constant == 0; };
  return barrier != nullptr && barrier->kind == Barrier::Kind::sync && is_zero(0) && is_zero(1);
}

findings::DeviceSite Code::describe(SiteId site) const {
  findings::DeviceSite described;
  if (const ptx::Instruction* instruction = sites[site].instruction) {
    described.ptx = instruction->text;
    described.ptx_line = instruction->ptx_line;
  }
  for (SiteId at = site; at != kNone; at = contexts[sites[at].context].inlined_at) {
    const Context& context = contexts[sites[at].context];
    std::optional<uint32_t> position = location_of(*this, at);
    if (!position) described.frames.push_back({.function = std::string(context.function->name)});
    while (position) {
      const ptx::Location& location = context.module->body(*context.function).locations[*position];
      described.frames.push_back({std::string(location.function.empty() ? context.function->name : location.function),
                                  std::string(context.module->file_path(location.file)), location.line,
                                  location.column});
      position = location.inlined_at;
    }
  }
  return described;
}

}  // namespace warpsan::compile
