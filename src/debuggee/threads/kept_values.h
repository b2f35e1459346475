// The last value that each PTX register of a warp has had, as the twin's notes show them. The engine's own registers
// will not do: most are reused, hoisted or gone.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "engine/run/warp.h"
#include "values/stopped_thread.h"

namespace warpsan::debuggee {

class KeptValues {
 public:
  /// Of the active lanes.
  void keep(const engine::Warp& warp, uint32_t slot, compile::Reg from);
  values::Word get(uint32_t call_depth, uint32_t slot, unsigned lane) const;
  void set(uint32_t call_depth, uint32_t slot, unsigned lane, uint64_t bits);
  void clear();

 private:
  struct Lanes {
    LaneMask are_set = 0, have_undefined = 0;
    std::array<uint64_t, kWarpSize> bits;
    std::array<uint8_t, kWarpSize> undefined_bytes;
  };

  Lanes& at(uint32_t call_depth, uint32_t slot);

  std::vector<std::vector<std::unique_ptr<Lanes>>> by_depth_;
};

/// How many real calls the lane is in.
uint32_t call_depth(const engine::Warp& warp, unsigned lane);

}  // namespace warpsan::debuggee
