#include "debuggee/threads/inspected_blocks.h"

#include <cstring>

namespace warpsan::debuggee {
namespace {

template <class T>
T take_last(std::vector<T>& spares) {
  T last = std::move(spares.back());
  spares.pop_back();
  return last;
}

std::unique_ptr<engine::Block> prepare_block(engine::Worker& worker, engine::Kernel& noted) {
  for (const compile::ParameterSlot& slot : noted.code.parameters) {
    if (slot.copy) std::memcpy(slot.copy->data, &worker.grid.parameters[slot.offset], slot.size);
  }
  auto block = std::make_unique<engine::Block>(noted);
  block->prepare(worker);
  return block;
}

}  // namespace

InspectedBlock& InspectedBlocks::start(engine::Worker& worker, Twin& twin, uint64_t index) {
  InspectedBlock& started = running_[index];
  started.out_of_turn = idle_blocks_.empty() ? prepare_block(worker, twin.noted()) : take_last(idle_blocks_);
  started.block = started.out_of_turn.get();
  started.block->start(index);
  started.block->hand_to_inspector();
  started.warps =
      idle_records_.empty() ? std::vector<WarpRecord>(started.block->warps().size()) : take_last(idle_records_);
  for (WarpRecord& warp : started.warps) {
    warp.kept.clear();
    warp = {std::move(warp.kept)};
  }
  return started;
}

void InspectedBlocks::end(std::unique_ptr<engine::Block> block) {
  last_ = nullptr;
  idle_records_.push_back(std::move(running_.extract(block->index).mapped().warps));
  if (block->live_warps() == 0 && !block->has_trapped()) idle_blocks_.push_back(std::move(block));
}

}  // namespace warpsan::debuggee
