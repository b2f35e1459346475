// The flags that a block's warps have lately read and written, whether or not that ordered anything.
//
// Clocks say that two accesses race. The trail says what the program meant to order them with, and so what it lacks.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "races/access.h"
#include "races/order/ordering.h"

namespace warpsan::races {

/// The last time that a warp ran a site.
struct Step {
  SiteIndex site = kNoSite;
  unsigned warp = 0;
  LaneMask lanes = 0;
  Time time = 0;
  uint64_t object = 0;
};

struct FenceStep {
  Fence fence;
  Time time = 0;  ///< Just after it.
};

/// A strong write.
struct Signal : Step {
  uint64_t block = 0;
  Time floor = 0;  ///< Of the block.
  FenceStep last_fence;
};

/// A read, with where each lane made it.
struct Look : Step {
  std::array<uint64_t, kWarpSize> locations;
};

class Trail {
 public:
  void clear();

  void note_fence(unsigned warp, const Fence& fence, Time time);
  void note_signal(const Access& access, const Ordering& order);
  /// A strong read whose value is tested. False if every lane looked where it did the last time.
  bool note_wait(const Access& access, Time time);
  /// A read that a compare-exchange may go on to use as its first guess.
  void note_guess(const Access& access);

  /// The site of the read that gave this compare-exchange its first guess, or kNoSite.
  SiteIndex take_guess(const Access& access);
  /// Whether a tested read of `location` precedes `thread`. The strong writes that it saw then precede it too, with no
  /// fence: PTX ISA, "Observation order". This is what lets the last block reset the counter of tickets.
  bool has_observed(uint64_t location, unsigned thread, const Ordering& order) const;

  /// The warp's own last fence, or if it has none that of the block.
  FenceStep last_fence(unsigned warp) const;
  std::vector<Step> waits() const;
  void append_signals(std::vector<Signal>& signals) const;

 private:
  struct Warp {
    std::vector<Signal> signals;
    std::vector<Look> waits;
    std::unique_ptr<Look> guess;
    FenceStep last_fence;
  };

  Warp& touch(unsigned warp) {
    touched_ |= 1U << warp;
    return warps_[warp];
  }

  uint32_t touched_ = 0;
  FenceStep last_fence_;
  std::array<Warp, kMaxWarps> warps_;
};

}  // namespace warpsan::races
