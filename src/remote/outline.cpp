#include "remote/outline.h"

#include <algorithm>
#include <map>
#include <utility>

namespace warpsan::remote {

// nvcc gives them the line of the function's name, with no column.
uint32_t prologue_length(const ptx::Body& body) {
  const auto& all = body.instructions;
  if (all.empty() || !all.front().location || body.locations[*all.front().location].column != 0) return 0;
  const auto after = std::ranges::find_if(all, [&](const ptx::Instruction& each) {
    return each.location && each.location != all.front().location && body.locations[*each.location].line != 0;
  });
  return after == all.end() ? 0 : after - all.begin();
}

std::vector<FunctionOutline> outline_of(const ptx::Module& module, const ptx::Function& function) {
  const ptx::Body& body = module.body(function);
  const uint32_t prologue = prologue_length(body);
  std::vector<FunctionOutline> outlines;
  std::map<std::pair<std::string_view, uint32_t>, size_t> positions;
  for (uint32_t index = 0; index < body.instructions.size(); ++index) {
    for (auto at = body.instructions[index].location; at; at = body.locations[*at].inlined_at) {
      const ptx::Location& location = body.locations[*at];
      if (location.line == 0) continue;
      const std::string_view name = location.function.empty() ? function.name : location.function;
      const auto [position, is_new] = positions.try_emplace({name, location.file}, outlines.size());
      if (is_new) {
        outlines.push_back({std::string(name), std::string(module.file_path(location.file)),
                            function.is_kernel && location.function.empty(), location.line});
      }
      FunctionOutline& outline = outlines[position->second];
      if (index < prologue) continue;
      if (outline.lines.empty()) outline.entry = location.line;
      if (outline.lines.empty() || outline.lines.back() != location.line) outline.lines.push_back(location.line);
    }
  }
  if (outlines.empty()) outlines.push_back({.name = std::string(function.name), .is_kernel = function.is_kernel});
  for (FunctionOutline& outline : outlines) {
    std::ranges::sort(outline.lines);
    outline.lines.erase(std::ranges::unique(outline.lines).begin(), outline.lines.end());
  }
  return outlines;
}

}  // namespace warpsan::remote
