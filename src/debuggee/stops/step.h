// Decides where `step`, `next` and their kin end, by comparing a lane's frames with those that it started in.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "debuggee/threads/lane.h"
#include "remote/state.h"

namespace warpsan::debuggee {

class Step {
 public:
  Step(remote::Motion motion, const Lane& from, uint32_t frame);

  engine::Warp& warp() const { return *warp_; }
  unsigned lane() const { return lane_; }

  /// Before each PTX instruction that the lane comes to. Gives the frame to show, if the step ends there.
  std::optional<uint32_t> ends_at(const Lane& now);
  /// What the function that a `finish` has left returned; empty if that is not known.
  std::string result(const Lane& now) const;

  bool has_moved = false;

 private:
  /// Gives the number of frames, from the outermost, that are to be shown.
  std::optional<size_t> compare(const std::vector<Frame>& now, uint32_t pc);

  remote::Motion motion_;
  engine::Warp* warp_;
  unsigned lane_;
  uint32_t start_pc_;
  std::vector<Frame> from_;  ///< Outermost first.
  Frame first_frame_;
};

}  // namespace warpsan::debuggee
