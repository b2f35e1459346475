// What a register can hold in a range of threads, worked out from the PTX without running it. That is known for the
// usual indices, which come from the thread's position and the launch's parameters alone.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "engine/launch.h"
#include "values/expression.h"
#include "values/scope.h"

namespace warpsan::debuggee {

using values::Interval;

/// The threads between two corners, in the blocks between two corners.
struct Box {
  findings::ThreadId low, high;
};

class IndexBounds {
 public:
  IndexBounds(const engine::Launch& launch, const values::Scope& scope);

  /// These give nothing where they cannot tell, or where a value may be negative.
  std::optional<Interval> of_register(uint32_t index, const Box& box, int depth = 0) const;
  /// A variable, or "blockIdx.x" and the like.
  std::optional<Interval> of_name(std::string_view name, const Box& box) const;

 private:
  std::optional<Interval> of_operand(const ptx::Operand& operand, const Box& box, int depth) const;
  std::optional<Interval> of_parameter(uint32_t index, uint64_t offset, uint64_t bytes) const;
  std::optional<Interval> of_result(const ptx::Instruction& instruction, const Box& box, int depth) const;

  const engine::Launch& launch_;
  const values::Scope& scope_;
  std::vector<const ptx::Instruction*> definitions_;  ///< Null for a register that is not set in just one place.
};

/// "%tid.x", "%nctaid.y" and the others that say where a thread is.
std::optional<Interval> special_in(std::string_view name, const engine::Launch& launch, const Box& box);

}  // namespace warpsan::debuggee
