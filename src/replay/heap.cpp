#include "replay/heap.h"

namespace warpsan::replay {

using findings::ObjectKind;

bool Heap::pair(uint64_t emulated, uint64_t on_gpu) {
  std::shared_ptr<memory::Allocation> block = memory_.nearest(emulated);
  if (!block || block->object.kind != ObjectKind::device_heap || on_gpu == 0) return false;
  if (!block->live) return true;
  const uint64_t start = on_gpu - (emulated - block->address);
  // The GPU uses the addresses of freed blocks again.
  by_gpu_address_.erase(by_gpu_address_.lower_bound(start), by_gpu_address_.lower_bound(start + block->size()));
  by_gpu_address_[start] = std::move(block);
  return true;
}

std::optional<uint64_t> Heap::find(uint64_t on_gpu) const {
  const auto above = by_gpu_address_.upper_bound(on_gpu);
  if (above == by_gpu_address_.begin()) return std::nullopt;
  const auto& [start, block] = *std::prev(above);
  return on_gpu - start <= block->size() ? std::optional(on_gpu - start + block->address) : std::nullopt;
}

void Heap::clear() {
  by_gpu_address_.clear();
  used_bytes = 0;
  for (const auto& allocation : memory_.live_allocations()) {
    if (allocation->object.kind == ObjectKind::device_heap) memory_.release(*allocation, {});
  }
}

}  // namespace warpsan::replay
