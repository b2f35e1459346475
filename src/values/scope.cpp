#include "values/scope.h"

#include <algorithm>
#include <ranges>

namespace warpsan::values {
namespace {

/// From the function inwards.
std::vector<const ptx::SourceScope*> scopes_around(const ptx::SourceScope& function, uint32_t instruction) {
  std::vector<const ptx::SourceScope*> chain{&function};
  while (true) {
    // Where a block's code is in several stretches, its range spans those of its neighbours: the shortest is meant.
    const ptx::SourceScope* best = nullptr;
    const auto length = [](const ptx::SourceScope& scope) { return scope.range.end - scope.range.begin; };
    for (const ptx::SourceScope& inner : chain.back()->inner) {
      if (inner.range.contains(instruction) && (best == nullptr || length(inner) < length(*best))) best = &inner;
    }
    if (best == nullptr) return chain;
    chain.push_back(best);
  }
}

unsigned inlining_depth(const ptx::Body& body, uint32_t instruction) {
  std::optional<uint32_t> location =
      instruction < body.instructions.size() ? body.instructions[instruction].location : std::nullopt;
  unsigned depth = 0;
  while (location && (location = body.locations[*location].inlined_at)) ++depth;
  return depth;
}

}  // namespace

Scope::Scope(const ptx::Module& module, const ptx::Function& function, uint32_t instruction, unsigned depth)
    : module_(&module),
      function_(&function),
      body_(&module.body(function)),
      is_inlined_(depth < inlining_depth(*body_, instruction)) {
  for (uint32_t i = 0; i < body_->registers.size(); ++i) registers_.emplace(body_->registers[i].name, i);
  const ptx::SourceScope* outermost = module.source_scope(function);
  if (outermost == nullptr) return;
  const FlowGraph graph(*body_);
  const std::vector<const ptx::SourceScope*> chain = scopes_around(*outermost, instruction);
  for (const ptx::SourceScope* scope : chain | std::views::reverse) {
    if (depth > 0 && scope != outermost) {
      depth -= scope->is_function ? 1 : 0;
      continue;
    }
    for (const ptx::SourceObject& object : scope->objects)
      variables_.push_back({&object, graph.whereabouts(object, instruction)});
    source_ = scope;
    if (scope->is_function) break;
  }
}

std::optional<uint32_t> Scope::find_register(std::string_view name) const {
  const auto found = registers_.find(name);
  return found == registers_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace warpsan::values
