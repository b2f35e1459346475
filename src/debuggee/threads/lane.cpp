#include "debuggee/threads/lane.h"

#include <algorithm>

namespace warpsan::debuggee {

std::vector<Frame> Lane::frames() const {
  const engine::CallStacks& calls = warp.storage->calls;
  std::vector<Frame> all;
  uint32_t at = pc, depth = call_depth(warp, number);
  for (const engine::CallFrame* call = &calls.top(number);; call = &calls.caller_of(*call), --depth) {
    for (const Level& level : twin.levels(warp.kernel->instruction(at).site))
      all.push_back({level, depth, call->start});
    if (!calls.is_call(*call)) return all;
    at = call->call_pc;
  }
}

findings::DeviceSite Lane::site() const {
  findings::DeviceSite site;
  if (const ptx::Instruction* instruction = twin.plain.code.sites[warp.kernel->instruction(pc).site].instruction)
    site = {.ptx = std::string(instruction->text), .ptx_line = instruction->ptx_line};
  for (const Frame& frame : frames())
    site.frames.push_back({std::string(frame.function), std::string(frame.file), frame.line, frame.column});
  return site;
}

uint32_t Lane::own_frame() const {
  const std::vector<Frame> all = frames();
  const auto own = std::ranges::find(all, false, &Frame::is_library);
  return own == all.end() ? 0 : own - all.begin();
}

uint32_t pc_of(const engine::Warp& warp, unsigned lane) {
  for (const engine::Group& group : warp.groups()) {
    if (has_lane(group.lanes, lane)) return group.pc;
  }
  return warp.pc;
}

}  // namespace warpsan::debuggee
