// The blocks that kernels have taken with malloc. The driver does not give up their contents, so while every launch is
// compared, the emulator keeps its own, and learns their addresses on the GPU from the pointers that kernels store.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "memory/address_space.h"

namespace warpsan::replay {

class Heap {
 public:
  explicit Heap(memory::AddressSpace& memory) : memory_(memory) {}

  /// Says whether `emulated` points to a block, and if so notes that the GPU has `on_gpu` for it.
  bool pair(uint64_t emulated, uint64_t on_gpu);
  std::optional<uint64_t> find(uint64_t on_gpu) const;

  /// Frees them all, since they may no longer be like the GPU's.
  void clear();

  uint64_t used_bytes = 0;

 private:
  memory::AddressSpace& memory_;
  std::map<uint64_t, std::shared_ptr<memory::Allocation>> by_gpu_address_;
};

}  // namespace warpsan::replay
