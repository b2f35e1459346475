#include "debuggee/stops/step.h"

#include <algorithm>

#include "debuggee/threads/thread_view.h"
#include "values/printing.h"
#include "values/variables.h"

namespace warpsan::debuggee {

using remote::Motion;

Step::Step(Motion motion, const Lane& from, uint32_t frame)
    : motion_(motion),
      warp_(&from.warp),
      lane_(from.number),
      start_pc_(from.pc),
      from_(from.frames()),
      first_frame_(ThreadView(from, frame).frame()) {
  std::ranges::reverse(from_);
  from_.resize(from_.size() - frame);
  if (first_frame_.line == 0 && motion != Motion::finish) motion_ = Motion::instruction;
}

std::optional<size_t> Step::compare(const std::vector<Frame>& now, uint32_t pc) {
  const auto is_same_place = [](const Frame& a, const Frame& b) {
    return a.is_in_same_function(b) && a.line == b.line && a.file == b.file;
  };
  const size_t same = std::ranges::mismatch(from_, now, is_same_place).in1 - from_.begin();
  const bool is_in_first_frame = same + 1 == from_.size();
  if (same == from_.size())
    return motion_ == Motion::step && now.size() > same ? std::optional(now.size()) : std::nullopt;

  if (same < now.size() && now[same].is_in_same_function(from_[same])) {
    const bool goes_round = motion_ == Motion::until && pc <= start_pc_;
    if (is_in_first_frame && (motion_ == Motion::finish || goes_round)) return std::nullopt;
    return motion_ == Motion::step ? now.size() : same + 1;
  }
  // It has returned to the middle of a line, and may be in that line's next call already.
  if (motion_ == Motion::finish) return same;
  if (motion_ == Motion::step && now.size() > same) return now.size();
  from_.resize(same);
  return std::nullopt;
}

std::optional<uint32_t> Step::ends_at(const Lane& now) {
  if (!has_moved) return std::nullopt;
  if (motion_ == Motion::instruction) return 0;
  if (!now.twin.starts_statement(now.pc)) return std::nullopt;
  std::vector<Frame> frames = now.frames();
  const size_t count = frames.size();
  std::ranges::reverse(frames);
  while (!first_frame_.is_library && frames.size() > 1 && frames.back().is_library) frames.pop_back();
  const std::optional<size_t> shown = compare(frames, now.pc);
  return shown ? std::optional<uint32_t>(count - std::max<size_t>(*shown, 1)) : std::nullopt;
}

std::string Step::result(const Lane& now) const {
  const ThreadView left(now, first_frame_);
  const std::optional<values::Bytes> bytes = motion_ == Motion::finish ? left.read_result() : std::nullopt;
  const std::optional<values::Value> value = bytes ? values::result_of(left.scope(), *bytes) : std::nullopt;
  return value ? values::to_text(*value, left) : "";
}

}  // namespace warpsan::debuggee
