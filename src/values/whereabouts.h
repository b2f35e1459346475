// Where a variable is, at one instruction.
//
// A location list gives ranges of the text, and so is wrong wherever control does not follow the text: in an `else`,
// it names the register that the `then` would have filled. So the start of a range is taken as an assignment, and the
// assignments that reach an instruction are found by walking back along the branches.
//
// Where paths meet, each copies its value into a merge register, which the next block reads first thing. The lists
// follow such a copy even if the merged value is another's, as in `i < n ? i : 0`. So those ranges are passed over.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "ptx/module.h"
#include "ptx/source.h"

namespace warpsan::values {

struct Whereabouts {
  /// The last in the text comes first. With none, the variable has yet to be given a value or is optimised out.
  std::vector<ptx::Placement> candidates;
  bool is_optimised_out = false;
  /// No loop holds a candidate, so the first that this thread has written is the one.
  bool is_ordered = true;
};

class FlowGraph {
 public:
  explicit FlowGraph(const ptx::Body& body);

  Whereabouts whereabouts(const ptx::SourceObject& object, uint32_t instruction) const;

 private:
  /// What becomes the variable's place just before `instruction`, if anything does.
  const ptx::Placement* assigned_before(const ptx::SourceObject& object, uint32_t instruction) const;
  /// If the variable is about to be given a value that paths have merged, where that value is.
  std::optional<ptx::Placement> being_merged(const ptx::SourceObject& object, uint32_t instruction) const;
  bool reads_merge_register(uint32_t instruction) const;
  bool is_in_merge_register(const ptx::Placement* placement) const;
  bool writes(uint32_t instruction, const ptx::Placement& placement) const;
  bool falls_through(uint32_t instruction) const;
  bool is_in_loop(uint32_t instruction) const;

  const ptx::Body& body_;
  std::multimap<uint32_t, uint32_t> branches_;  ///< From each target to the branches that lead there.
  std::set<std::string_view> merge_registers_;
};

}  // namespace warpsan::values
