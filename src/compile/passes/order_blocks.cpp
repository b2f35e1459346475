#include <algorithm>
#include <iterator>
#include <utility>

#include "compile/passes/passes.h"

namespace warpsan::compile {
namespace {

bool only_jumps(const Block& block) { return block.instructions.size() == 1 && block.instructions[0].is<Jump>(); }

void skip_empty_blocks(Code& code) {
  const auto skip = [&](BlockId& target) {
    // Bounded, because an endless loop may be all jumps.
    for (int steps = 0; target != kNone && only_jumps(code.blocks[target]) && steps < 64; ++steps) {
      target = code.blocks[target].next;
    }
  };
  for (Block& block : code.blocks) {
    skip(block.next);
    skip(block.taken);
  }
}

std::vector<BlockId> reverse_postorder(const Code& code) {
  std::vector<BlockId> order;
  std::vector<bool> seen(code.blocks.size());
  const auto is_new = [&](BlockId block) { return block != kNone && !seen[block]; };
  std::vector<BlockId> entries = code.entries();
  std::ranges::reverse(entries);
  for (const BlockId entry : entries) {
    seen[entry] = true;
    for (std::vector<BlockId> path{entry}; !path.empty();) {
      const Block& block = code.blocks[path.back()];
      const BlockId successor = is_new(block.taken) ? block.taken : block.next;
      if (is_new(successor)) {
        seen[successor] = true;
        path.push_back(successor);
      } else {
        order.push_back(path.back());
        path.pop_back();
      }
    }
  }
  std::ranges::reverse(order);
  return order;
}

void keep_in_order(Code& code, const std::vector<BlockId>& order) {
  std::vector<BlockId> position(code.blocks.size(), kNone);
  for (BlockId i = 0; i < order.size(); ++i) position[order[i]] = i;
  std::vector<Block> ordered;
  ordered.reserve(order.size());
  for (const BlockId id : order) {
    Block& block = ordered.emplace_back(std::move(code.blocks[id]));
    if (block.next != kNone) block.next = position[block.next];
    if (block.taken != kNone) block.taken = position[block.taken];
  }
  code.blocks = std::move(ordered);
  code.entry = position[code.entry];
  for (auto& [address, callee] : code.callees) callee.entry = position[callee.entry];
}

void merge_straight_runs(Code& code) {
  std::vector<std::vector<BlockId>> incoming = predecessors(code);
  for (const BlockId entry : code.entries()) incoming[entry].push_back(kNone);
  for (BlockId id = 0; id < code.blocks.size(); ++id) {
    Block& block = code.blocks[id];
    while (block.next != kNone && block.instructions.back().is<Jump>() && block.next != id &&
           incoming[block.next].size() == 1) {
      Block absorbed = std::exchange(code.blocks[block.next], {});
      block.instructions.pop_back();
      std::ranges::move(absorbed.instructions, std::back_inserter(block.instructions));
      block.next = absorbed.next;
      block.taken = absorbed.taken;
    }
  }
}

/// With the blocks in reverse postorder, sorting by the headers of their loops, outermost first, gathers each loop.
std::vector<BlockId> gather_loops(const Code& code) {
  const std::vector<std::vector<BlockId>> incoming = predecessors(code);
  std::vector<std::vector<BlockId>> keys(code.blocks.size());
  for (BlockId header = 0; header < code.blocks.size(); ++header) {
    keys[header].push_back(header);
    for (std::vector<BlockId> pending = incoming[header]; !pending.empty();) {
      const BlockId member = pending.back();
      pending.pop_back();
      if (member <= header || (!keys[member].empty() && keys[member].back() == header)) continue;
      keys[member].push_back(header);
      pending.insert(pending.end(), incoming[member].begin(), incoming[member].end());
    }
  }
  std::ranges::sort(keys);
  std::vector<BlockId> order;
  order.reserve(keys.size());
  for (const auto& key : keys) order.push_back(key.back());
  return order;
}

}  // namespace

std::vector<std::vector<BlockId>> predecessors(const Code& code) {
  std::vector<std::vector<BlockId>> incoming(code.blocks.size());
  for (BlockId id = 0; id < code.blocks.size(); ++id) {
    for (const BlockId successor : code.blocks[id].successors()) incoming[successor].push_back(id);
  }
  return incoming;
}

void order_blocks(Code& code) {
  skip_empty_blocks(code);
  keep_in_order(code, reverse_postorder(code));
  merge_straight_runs(code);
  keep_in_order(code, reverse_postorder(code));
  keep_in_order(code, gather_loops(code));
}

}  // namespace warpsan::compile
